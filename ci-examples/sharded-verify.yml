# Copy to .github/workflows/. Spreads tests and proofs over several runners, and joins the results.
name: fixstack sharded verify

on:
  pull_request:
  merge_group:
  # A pull request can read the caches of the branch that it targets, and these runs fill them.
  push:
    branches: [main, master]
  workflow_dispatch:

concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

permissions:
  contents: read

# These are written out, since a fork's pull request gets no repository variables and no secrets.
env:
  # Set these two: the git URL that you install fixstack from, and a full commit hash there.
  FIXSTACK_GIT: ""
  FIXSTACK_REV: ""
  # The folder that has fixstack.yaml.
  PROJECT: .

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      # One failing fix must not hide the results of the others.
      fail-fast: false
      matrix:
        # Count from 1, with no gaps.
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # A release build takes minutes, so the binary is kept for as long as its revision stands.
      - uses: actions/cache/restore@v6
        id: binary
        with:
          path: ~/.cargo/bin/fixstack
          key: fixstack-binary-${{ runner.os }}-${{ runner.arch }}-${{ env.FIXSTACK_REV }}
      - name: Install fixstack
        if: steps.binary.outputs.cache-hit != 'true'
        # Outside the checkout, whose rust-toolchain.toml may name an older Rust.
        working-directory: ${{ runner.temp }}
        run: |
          cargo install --locked fixstack \
            --git "${FIXSTACK_GIT:?set it at the top of this workflow}" \
            --rev "${FIXSTACK_REV:?set it at the top of this workflow}"
      # Saved now, since a job that fails saves nothing at its end.
      - uses: actions/cache/save@v6
        if: steps.binary.outputs.cache-hit != 'true'
        with:
          path: ~/.cargo/bin/fixstack
          key: ${{ steps.binary.outputs.cache-primary-key }}
      # The pinned sources. After a bump, the older download leaves little to fetch.
      - uses: actions/cache@v6
        with:
          path: ~/.cache/fixstack
          key: fixstack-sources-${{ hashFiles('**/fixstack.lock') }}
          restore-keys: fixstack-sources-
      # Install what your build needs before this step.
      - run: |
          fixstack -C "$PROJECT" verify --locked --prove --shard "$SHARD/$SHARDS" --json \
            > "$RUNNER_TEMP/shard-$SHARD.json"
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
      # The file is written on failure too, and then it says what failed.
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard-${{ matrix.shard }}.json
          overwrite: true

  # The one job to require. It also fails if a shard is missing, or tested another tree.
  merge:
    needs: shard
    # A required job that is skipped counts as passed.
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # A release build takes minutes, so the binary is kept for as long as its revision stands.
      - uses: actions/cache/restore@v6
        id: binary
        with:
          path: ~/.cargo/bin/fixstack
          key: fixstack-binary-${{ runner.os }}-${{ runner.arch }}-${{ env.FIXSTACK_REV }}
      - name: Install fixstack
        if: steps.binary.outputs.cache-hit != 'true'
        # Outside the checkout, whose rust-toolchain.toml may name an older Rust.
        working-directory: ${{ runner.temp }}
        run: |
          cargo install --locked fixstack \
            --git "${FIXSTACK_GIT:?set it at the top of this workflow}" \
            --rev "${FIXSTACK_REV:?set it at the top of this workflow}"
      # Saved now, since a job that fails saves nothing at its end.
      - uses: actions/cache/save@v6
        if: steps.binary.outputs.cache-hit != 'true'
        with:
          path: ~/.cargo/bin/fixstack
          key: ${{ steps.binary.outputs.cache-primary-key }}
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}
      # These read the records and the lock, and need no source.
      - run: fixstack -C "$PROJECT" check --annotate
      - run: |
          fixstack -C "$PROJECT" merge "$RUNNER_TEMP"/shard-*.json \
            --annotate --junit "$RUNNER_TEMP/junit.xml"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: junit
          path: ${{ runner.temp }}/junit.xml
          if-no-files-found: ignore
          overwrite: true

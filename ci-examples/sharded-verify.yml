# Copy to .github/workflows/. Spreads tests and proofs over several runners, and joins their results.
name: fixstack sharded verify

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

# Set both as repository variables: fixstack's git URL, and a full commit hash there.
env:
  FIXSTACK_GIT: ${{ vars.FIXSTACK_GIT }}
  FIXSTACK_REV: ${{ vars.FIXSTACK_REV }}

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      # One failing fix must not hide the results of the others.
      fail-fast: false
      matrix:
        # Count from 1. N is the length of this list.
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # A release build takes minutes, so the binary is kept for as long as its revision stands.
      - uses: actions/cache@v4
        id: binary
        with:
          path: ~/.cargo/bin/fixstack
          key: fixstack-binary-${{ runner.os }}-${{ runner.arch }}-${{ env.FIXSTACK_REV }}
      - name: Install fixstack
        if: steps.binary.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$FIXSTACK_GIT" --rev "$FIXSTACK_REV" fixstack
      # The pinned sources. After a bump, the older download leaves little to fetch.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/fixstack
          key: fixstack-sources-${{ hashFiles('fixstack.lock') }}
          restore-keys: fixstack-sources-
      # Install what your build needs before this step.
      - run: fixstack verify --locked --prove --shard "$SHARD" --json > shard.json
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      # The file is written on failure too, and then it says what failed.
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard.json
          overwrite: true

  # The one job to require. It also fails if a shard is missing, or tested another tree.
  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # A release build takes minutes, so the binary is kept for as long as its revision stands.
      - uses: actions/cache@v4
        id: binary
        with:
          path: ~/.cargo/bin/fixstack
          key: fixstack-binary-${{ runner.os }}-${{ runner.arch }}-${{ env.FIXSTACK_REV }}
      - name: Install fixstack
        if: steps.binary.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$FIXSTACK_GIT" --rev "$FIXSTACK_REV" fixstack
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      # It reads the records and the lock, and needs no source.
      - run: fixstack merge "$RUNNER_TEMP"/shards/*/shard.json --annotate --junit "$RUNNER_TEMP/junit.xml"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: junit
          path: ${{ runner.temp }}/junit.xml
          if-no-files-found: ignore
          overwrite: true

# Copy to .github/workflows/. Fails a pull request whose records, lock, LOCAL_FIXES.md or tests are not in order.
name: fixstack gate

on: pull_request

permissions:
  contents: read

# Set both as repository variables: fixstack's git URL, and a full commit hash there.
env:
  FIXSTACK_GIT: ${{ vars.FIXSTACK_GIT }}
  FIXSTACK_REV: ${{ vars.FIXSTACK_REV }}

jobs:
  gate:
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
      # First, because it needs no source, and because verify would rewrite a stale LOCAL_FIXES.md.
      - run: fixstack check --annotate
      # The pinned sources. After a bump, the older download leaves little to fetch.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/fixstack
          key: fixstack-sources-${{ hashFiles('fixstack.lock') }}
          restore-keys: fixstack-sources-
      # Install what your build needs before this step. Add --strict to fail on a test that could not run.
      - run: fixstack verify --locked --annotate --junit "$RUNNER_TEMP/junit.xml"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: junit
          path: ${{ runner.temp }}/junit.xml
          if-no-files-found: ignore
          overwrite: true

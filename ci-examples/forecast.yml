# Copy to .github/workflows/. Says each week which upstream commit first breaks a layer or fix.
name: fixstack forecast

on:
  schedule:
    # Off the hour, when GitHub is least likely to delay or drop a scheduled run.
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

# Set both as repository variables: fixstack's git URL, and a full commit hash there.
env:
  FIXSTACK_GIT: ${{ vars.FIXSTACK_GIT }}
  FIXSTACK_REV: ${{ vars.FIXSTACK_REV }}

jobs:
  forecast:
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
      # The pinned sources. After a bump, the older download leaves little to fetch.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/fixstack
          key: fixstack-sources-${{ hashFiles('fixstack.lock') }}
          restore-keys: fixstack-sources-
      # --strict fails the job when something breaks, so that GitHub sends a notice. The summary is written either way.
      - name: Forecast
        shell: bash
        run: |
          echo '## Forecast' >> "$GITHUB_STEP_SUMMARY"
          fixstack forecast --strict 2>&1 | tee forecast.txt || status=$?
          sed 's/^/    /' forecast.txt >> "$GITHUB_STEP_SUMMARY"
          exit "${status:-0}"

# Copy to .github/workflows/. Says each week which upstream commit first breaks a layer or fix.
name: fixstack forecast

on:
  schedule:
    # Off the hour, when GitHub is least likely to delay or drop a scheduled run.
    - cron: "23 5 * * 1"
  workflow_dispatch:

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
  forecast:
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
      # The pinned sources. After a bump, the older download leaves little to fetch.
      - uses: actions/cache@v6
        with:
          path: ~/.cache/fixstack
          key: fixstack-sources-${{ hashFiles('**/fixstack.lock') }}
          restore-keys: fixstack-sources-
      # --strict fails the job when something breaks, so that GitHub sends a notice.
      - name: Forecast
        shell: bash
        run: |
          echo '## Forecast' >> "$GITHUB_STEP_SUMMARY"
          fixstack -C "$PROJECT" forecast --strict > "$RUNNER_TEMP/forecast.txt" 2>&1 || status=$?
          sed 's/^/    /' "$RUNNER_TEMP/forecast.txt" | tee -a "$GITHUB_STEP_SUMMARY"
          exit "${status:-0}"

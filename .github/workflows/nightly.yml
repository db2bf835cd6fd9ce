# Searches for disagreements with a new seed each night, and keeps a history of the scores and the findings.
name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      sdks:
        description: SDKs to compare, separated by commas
      seed:
        description: The seed; by default the number of the run
      cases:
        description: How many behaviour cases to generate
      units:
        description: How many units to assign

permissions:
  contents: read
  # For the artifacts of earlier nights.
  actions: read

# One at a time, so that no entry of the history is lost.
concurrency: nightly

defaults:
  run:
    shell: bash

jobs:
  diff:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      SDKS: ${{ inputs.sdks }}
    steps:
      - uses: actions/checkout@v7
      - run: cargo install --locked --path . --root .
      - uses: actions/cache/restore@v6
        with:
          path: history.json
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: history-
      # The cache may have been evicted.
      - name: Recover the history
        if: hashFiles('history.json') == ''
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: ${{ github.ref_name }}
        run: |
          runs=$(gh run list --workflow nightly.yml --branch "$BRANCH" --status completed --json databaseId --jq '.[].databaseId')
          for run in $runs; do
            if gh run download "$run" --name nightly --dir "$RUNNER_TEMP/$run" && cp "$RUNNER_TEMP/$run/history.json" .; then
              break
            fi
          done
      - name: Run the scenarios
        run: |
          bin/conformance run ${SDKS:+--sdk "$SDKS"}
      - name: Search for disagreements
        if: ${{ !cancelled() }}
        env:
          SEED: ${{ inputs.seed || github.run_number }}
          CASES: ${{ inputs.cases }}
          UNITS: ${{ inputs.units }}
        run: |
          bin/conformance diff --seed "$SEED" ${SDKS:+--sdk "$SDKS"} ${CASES:+--cases "$CASES"} ${UNITS:+--units "$UNITS"}
      - name: Add to the history
        if: ${{ !cancelled() }}
        run: |
          bin/conformance report history test-results --history history.json
          bin/conformance report render test-results --history history.json --out test-results/report.html
      - uses: actions/cache/save@v6
        if: ${{ !cancelled() }}
        with:
          path: history.json
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: nightly
          path: |
            history.json
            test-results
            !test-results/runs
          overwrite: true

# A job for each SDK. Their merged reports give the consistency diff, so no SDK runs twice.
name: Conformance

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: conformance-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    outputs:
      sdks: ${{ steps.list.outputs.sdks }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/cache@v6
        with:
          path: |
            ~/.cargo/registry
            target
          key: build-ubuntu-24.04-${{ hashFiles('Cargo.lock') }}
      - run: cargo install --locked --path . --root .
      - name: List the SDKs
        id: list
        run: |
          sdks=$(bin/conformance list targets --json | jq --compact-output '[.targets[].name]')
          echo "sdks=$sdks" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v7
        with:
          name: binary
          path: bin/conformance

  sdk:
    name: ${{ matrix.sdk }}
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        sdk: ${{ fromJSON(needs.build.outputs.sdks) }}
    steps:
      # For conformance.toml and known-failures/.
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: binary
          path: bin
      - name: Run the scenarios
        env:
          SDK: ${{ matrix.sdk }}
        run: |
          chmod +x bin/conformance
          bin/conformance run --sdk "$SDK" --out "parts/$SDK"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: part-${{ strategy.job-index }}
          path: |
            parts
            !parts/*/runs
          overwrite: true

  cross-sdk-consistency:
    needs: [build, sdk]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: binary
          path: bin
      - uses: actions/download-artifact@v8
        with:
          pattern: part-*
          path: parts
      - name: Merge the reports
        env:
          SDKS: ${{ join(fromJSON(needs.build.outputs.sdks), ',') }}
        run: |
          chmod +x bin/conformance
          bin/conformance report merge parts --sdk "$SDKS"
      - name: Write the badge
        if: ${{ !cancelled() }}
        run: |
          bin/conformance report render --format badge --out test-results/badge.json
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: report
          path: |
            test-results
            !test-results/runs
          overwrite: true

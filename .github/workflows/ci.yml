# The project's own checks.
name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/cache@v6
        with:
          path: |
            ~/.cargo/registry
            target
          key: checks-ubuntu-24.04-${{ hashFiles('Cargo.lock') }}
      - run: .ci/run

  # The action, with the pinned JavaScript release standing in for a built checkout.
  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - run: |
          cp -R wrappers/javascript "$RUNNER_TEMP/sdk"
          npm ci --prefix "$RUNNER_TEMP/sdk" --ignore-scripts
      - uses: ./
        with:
          sdk: javascript
          source: ${{ runner.temp }}/sdk/node_modules/@absmartly/javascript-sdk

name: ABsmartly SDK conformance
description: Runs the conformance suite on an SDK's checkout, and puts the result in the job's summary.

inputs:
  sdk:
    description: The wrapper to use, such as javascript or python.
    required: true
  source:
    description: The SDK's folder, already built.
    default: .
  against:
    description: Released SDKs to compare it with, separated by commas.
    default: ""
  filter:
    description: Only the scenarios with this name, topic or tag.
    default: ""
  out:
    description: The folder for the reports.
    default: test-results
  artifact:
    description: The name under which the reports are uploaded. Empty uploads nothing.
    default: conformance-report

runs:
  using: composite
  steps:
    - name: Identify the tool
      id: tool
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock orchestrator scenarios wrappers -type f -exec git hash-object {} + -print | sort | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"
        # A binary that was built for a newer C library does not start on an older one.
        if [[ $(uname) == Darwin ]]; then
          system=macos-$(sw_vers -productVersion)
        else
          system=$(. /etc/os-release && echo "$ID-${VERSION_ID:-rolling}")
        fi
        echo "system=$system" >> "$GITHUB_OUTPUT"
    # Saved at once, since the scenarios may fail the job.
    - uses: actions/cache/restore@v6
      id: cache
      with:
        path: ${{ runner.temp }}/conformance
        key: conformance-${{ steps.tool.outputs.system }}-${{ runner.arch }}-${{ steps.tool.outputs.digest }}
    - name: Build the tool
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --root "$RUNNER_TEMP/conformance" --target-dir "$RUNNER_TEMP/conformance-build"
    - uses: actions/cache/save@v6
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        path: ${{ runner.temp }}/conformance
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - name: Run the scenarios
      shell: bash
      env:
        SDK: ${{ inputs.sdk }}
        SOURCE: ${{ inputs.source }}
        AGAINST: ${{ inputs.against }}
        FILTER: ${{ inputs.filter }}
        OUT: ${{ inputs.out }}
      run: |
        [[ $SOURCE == [./]* ]] || SOURCE=./$SOURCE
        "$RUNNER_TEMP/conformance/bin/conformance" run --sdk="$AGAINST,$SDK@$SOURCE" ${FILTER:+--filter="$FILTER"} --out="$OUT"
    - uses: actions/upload-artifact@v7
      if: ${{ !cancelled() && inputs.artifact != '' }}
      with:
        name: ${{ inputs.artifact }}
        path: |
          ${{ inputs.out }}
          !${{ inputs.out }}/runs
        overwrite: true

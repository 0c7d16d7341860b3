# Steps for RisingWave's ci/workflows/main-cron.yml. They need its `build` step, and rwconform cloned into
# ./rwconform from RWCONFORM_REPOSITORY. docs/nightly.md says what to set.
steps:
  - label: "rwconform %N/%t"
    key: rwconform
    depends_on: build
    parallelism: 4
    command: &clone-and-run |
      git clone --depth 1 "$$RWCONFORM_REPOSITORY" rwconform
      rwconform/ci/buildkite/step "$$BUILDKITE_STEP_KEY"
    plugins: &build-environment
      - docker-compose#v5.5.0:
          run: rw-build-env
          config: ci/docker-compose.yml
          mount-buildkite-agent: true
          propagate-environment: true
    artifact_paths: "rwconform-out/**/*"
    # The merged report fails the build on findings, once.
    soft_fail:
      - exit_status: 1
    timeout_in_minutes: 75
    retry:
      automatic:
        - signal_reason: agent_stop
          limit: 3

  - label: "rwconform report"
    key: rwconform-report
    depends_on:
      - step: rwconform
        allow_failure: true
    command: *clone-and-run
    plugins: *build-environment
    artifact_paths: "rwconform-report/**/*"
    timeout_in_minutes: 20

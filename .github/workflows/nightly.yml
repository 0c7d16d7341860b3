name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      seed:
        description: Seed (default is the run's number)
      time:
        description: Time budget per shard
        default: 1h

permissions:
  contents: read

jobs:
  shard:
    name: ${{ matrix.version }}, shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        # The newest build of each supported branch. One corpus serves them all.
        version: [nightly, 3.2.0-rc.1, 3.1.2, 3.0.6]
        shard: [1, 2, 3, 4]
    env:
      VERSION: ${{ matrix.version }}
      SHARD: ${{ matrix.shard }}/4
      # The last release.
      UPGRADE_FROM: ${{ matrix.version == 'nightly' && '3.1.2' || '' }}
      SEED: ${{ inputs.seed || github.run_number }}
      TIME: ${{ inputs.time || '1h' }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Restore the fuzzer's corpus
        uses: actions/cache/restore@v6
        with:
          path: state
          key: state-${{ matrix.version }}-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: state-${{ matrix.version }}-${{ matrix.shard }}-
      - run: >-
          ci/nightly --version "$VERSION" --shard "$SHARD" --seed "$SEED" --time "$TIME" --state state --out out
          ${UPGRADE_FROM:+--upgrade-from "$UPGRADE_FROM"}
      - name: Save the fuzzer's corpus, even after a finding
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v6
        with:
          path: state
          key: state-${{ matrix.version }}-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.version }}-${{ matrix.shard }}
          path: out
          overwrite: true

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - run: ci/build
      - run: build/rwconform report --out report shards
      - if: ${{ !cancelled() }}
        run: cat report/report.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: report
          overwrite: true

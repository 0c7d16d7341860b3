#!/usr/bin/env bash
# ci/risingwave against mocks of the server binary and Docker, which only print their arguments.
source "$(dirname "$0")/lib.sh"

mkdir -p releases/v3.0.3 releases/v3.0.1 cache/bin
# shellcheck disable=SC2016 # the mock expands them
printf '#!/bin/sh\necho "telemetry=$ENABLE_TELEMETRY $RW_WEBHOOK_LISTEN_ADDR $RW_HEALTH_CHECK_LISTENER_ADDR $*"\n' >risingwave
tar -czf "releases/v3.0.3/risingwave-v3.0.3-$(uname -m)-unknown-linux.tar.gz" risingwave
head -c 60 releases/v3.0.3/*.gz >"releases/v3.0.1/risingwave-v3.0.1-$(uname -m)-unknown-linux.tar.gz"
printf '#!/bin/sh\necho "docker $*"\n' >cache/bin/docker
chmod +x cache/bin/docker
export RISINGWAVE_RELEASES=file://$scratch/releases

assert_loopback_only() {
    [[ $(grep -oE '[0-9.]+:[0-9]{4,}' output | sort -u | tr '\n' ' ') == "$(printf '127.0.0.1:%s ' {5000..5006})" ]] ||
        fail "expected exactly the addresses 127.0.0.1:5000 to 127.0.0.1:5006"
}

expect_status 0 "$root/ci/risingwave" get 3.0.3
assert_output_contains "$scratch/cache/risingwave/v3.0.3/risingwave"
rm -r releases/v3.0.3
expect_status 0 "$root/ci/risingwave" start v3.0.3 --port 5000
assert_output_contains "telemetry=false"
assert_loopback_only

expect_status 3 "$root/ci/risingwave" get 3.0.2
assert_output_contains "could not get RisingWave v3.0.2"
expect_status 3 "$root/ci/risingwave" get 3.0.1
[[ -z $(ls cache/risingwave/v3.0.1) ]] || fail "a truncated download left files behind"
expect_status 2 "$root/ci/risingwave" get ../3.0.3

expect_status 0 "$root/ci/risingwave" get nightly
assert_output_contains "docker pull --quiet risingwavelabs/risingwave:nightly"
expect_status 0 "$root/ci/risingwave" start 3.0.3 --docker --port=5000
assert_output_contains "--env=ENABLE_TELEMETRY=false"
assert_output_contains "risingwavelabs/risingwave:v3.0.3 standalone"
assert_loopback_only

expect_status 0 "$root/ci/risingwave" binary 3.0.3
assert_output_contains "$scratch/cache/risingwave/v3.0.3/risingwave"
# shellcheck disable=SC2016 # the mock expands them
printf '#!/bin/sh\n[ "$1" != cp ] || install "%s" "$3"\n' "$PWD/risingwave" >cache/bin/docker
expect_status 0 "$root/ci/risingwave" binary nightly
assert_output_contains "$scratch/cache/risingwave/image-nightly/risingwave"
cmp risingwave cache/risingwave/image-nightly/risingwave || fail "the binary was not copied out of the image"

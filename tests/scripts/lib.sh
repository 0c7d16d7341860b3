# A temporary directory and assertions for the tests of ci/.
# shellcheck shell=bash

set -euo pipefail
# shellcheck disable=SC2034
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export RWCONFORM_CACHE=$scratch/cache
unset RWCONFORM_KAFKA

# expect_status STATUS COMMAND...: runs COMMAND, asserts its exit status, and saves stdout and stderr in `output`.
expect_status() {
    local status=0
    "${@:2}" >output 2>&1 || status=$?
    ((status == $1)) || fail "${*:2} exited with $status, expected $1"
}

assert_output_contains() {
    grep -qF -- "$1" output || fail "no '$1' in the output"
}

fail() {
    cat output
    echo "FAILED at line ${BASH_LINENO[-2]}: $*"
    exit 1
}

#!/usr/bin/env bash
# ci/nightly in shards, on the shipped recording of a real server.
source "$(dirname "$0")/lib.sh"

mkdir empty
run_nightly() {
    "$root/ci/nightly" --unguided --kafka none --seed 7 --corpus empty "$@"
}
recorded=(--recording "$root/corpus/recordings/3.2.0-alpha/regress.jsonl")

get_compared_count() {
    sed -n 's/^ *"compared": \([0-9]*\),\?$/\1/p' "$1/summary.json"
}

# Compared with an older release's model, main's responses are findings: new at first, and known once they are in the corpus.
expect_status 1 run_nightly "${recorded[@]}" --release 3.0 --shard 1/2 --out night/1
[[ $(head -n1 output) == "Seed 7, "* ]] || fail "the seed is not the first line"
assert_output_contains "rwconform replay --recording"
expect_status 1 "$RWCONFORM" report --out half night
assert_output_contains "Missing shard 2/2"
expect_status 1 run_nightly "${recorded[@]}" --release 3.0 --shard 2/2 --out night/2
expect_status 1 "$RWCONFORM" report --out merged night
expect_status 1 run_nightly "${recorded[@]}" --release 3.0 --out whole
(($(get_compared_count merged) == $(get_compared_count whole/report))) || fail "the merged shards' compared count differs from the unsharded run's"

mkdir known
cp -r whole/run/findings "$root/corpus/regress/order-fixed.slt" known/
expect_status 0 run_nightly "${recorded[@]}" --release 3.0 --corpus known --out whole
assert_output_contains "No new findings"
[[ -n $(ls whole.earlier-*/run/findings) ]] || fail "the previous run's findings were lost"

expect_status 3 run_nightly --server "host=$scratch" --out none
assert_output_contains "cannot connect"
expect_status 2 run_nightly --shard 3/2
expect_status 2 run_nightly "${recorded[@]}" --upgrade-from 3.1.2
assert_output_contains "--upgrade-from needs --version or --risingwave"

# A mock of rwconform that prints its arguments.
# shellcheck disable=SC2016 # the mock expands them
printf '#!/bin/bash\necho "$*"\n[[ $1 == report ]] || { mkdir -p "${!#}"; touch "${!#}/summary.json"; }\n' >program
chmod +x program
RWCONFORM=$PWD/program expect_status 0 run_nightly --risingwave ./new --upgrade-from ./old --time 100s --out upgraded
assert_output_contains "upgrade --old ./old --new ./new --seed $(cksum <<<7/1 | cut -d' ' -f1) --time 21s"

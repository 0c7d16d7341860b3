#!/usr/bin/env bash
# ci/check-includes accepts the source tree and rejects each kind of violation.
source "$(dirname "$0")/lib.sh"

# check_include STATUS FILE HEADER: checks a tree in which FILE includes HEADER.
check_include() {
    rm -rf tree
    mkdir -p "tree/${2%/*}"
    echo "#include \"$3\"" >"tree/$2"
    expect_status "$1" "$root/ci/check-includes" tree
}

check_include 0 harness/executor/a.c harness/target/b.h
check_include 0 generators/engine/a.c generators/b.h
check_include 1 harness/target/a.c harness/executor/b.h
assert_output_contains "harness/target/a.c:1: harness/target/ must not include harness/executor/b.h"
check_include 1 oracle/ir/a.h oracle/oracle.h
check_include 1 generators/grammar/a.c sql/lexer.h
check_include 1 harness/unlisted/a.c common/vec.h
check_include 1 sql/a.c relative.h

expect_status 0 "$root/ci/check-includes"

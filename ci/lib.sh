# Shared functions for the scripts in this directory. Source it from bash.
# shellcheck shell=bash

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${RWCONFORM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rwconform}
# ci/setup links missing tools into this directory.
PATH=$cache/bin:$PATH

log_message() {
    echo "${0##*/}: $*" >&2
}

# die STATUS MESSAGE
die() {
    log_message "${*:2}"
    exit "$1"
}

# Prints the calling script's header comment.
print_usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# require_value "$@": the option in $1 must have a value after it.
require_value() {
    (($# > 1)) || die 2 "$1 needs a value"
}

# Fills `args` with the arguments, splitting each --name=value in two.
split_options() {
    args=()
    local arg
    for arg; do
        if [[ $arg == --*=* ]]; then args+=("${arg%%=*}" "${arg#*=}"); else args+=("$arg"); fi
    done
}

is_listening() {
    (exec 3<>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# find_free_ports COUNT: prints the first of COUNT consecutive free loopback ports, below the ephemeral range.
find_free_ports() {
    local first port
    while true; do
        first=$((20000 + SRANDOM % 12000))
        for ((port = first; port < first + $1; port++)); do
            is_listening "$port" && continue 2
        done
        echo "$first"
        return
    done
}

is_docker_running() {
    timeout 20 docker info &>/dev/null
}

# build_preset PRESET [CMAKE-BUILD-OPTION...]
build_preset() {
    (cd "$root" && cmake --preset "$1" --log-level WARNING && cmake --build --preset "$1" "${@:2}") >&2
}

# resolve_target VERSION [--docker]: downloads that server, and fills `target` with the options that run it.
# shellcheck disable=SC2034
resolve_target() {
    local server port script
    server=$("$root/ci/risingwave" get "$@") || exit
    if [[ $server == /* ]]; then
        target=(--risingwave "$server")
    else
        port=$(find_free_ports 7)
        script=$(printf %q "$root/ci/risingwave")
        target=(--spawn "$script start $1 --docker --port $port" --stop "$script stop --port $port"
            --server "host=127.0.0.1 port=$port")
    fi
}

# shellcheck shell=bash
# What the tools' tests share. Each runs in a new folder of its own.
set -euo pipefail

scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset LD_LIBRARY_PATH {MPICH,OMPI}_{CC,CXX,FC} MPICH_F{77,90}

fail() {
    echo "line ${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# run STATUS COMMAND...: leaves both of the command's streams in $output.
run() {
    local status=0
    output=$(timeout -k 5 "${TEST_TIMEOUT:-120}" "${@:2}" 2>&1 </dev/null) || status=$?
    ((status == $1)) || fail "${*:2}: status $status, expected $1, after: $output"
}

prints() {
    run 0 "${@:2}"
    [[ $output == "$1" ]] || fail "${*:2}: printed '$output', expected '$1'"
}

output_has() {
    [[ $output == *"$1"* ]] || fail "'$1' is not in: $output"
}

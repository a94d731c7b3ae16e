#!/usr/bin/env bash
# soak.sh [SECONDS [LOAD]]: runs soak.c on one node and on two, side by side, each at LOAD percent.
set -euo pipefail

seconds=${1:-1}
soak() {
    DCMF_RANKS_PER_NODE=$1 "$MPIEXEC" --timeout $((seconds + ${TEST_TIMEOUT:-120})) -n 4 \
        "$BUILDDIR/test/diagnose/soak" "$seconds" "$2" </dev/null | sed "s/^/$1 ranks a node: /"
}

soak 4 "${2:-100}" &
status=0
soak 2 "${2:-100}" || status=$?
wait $! && exit $status

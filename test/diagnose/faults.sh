#!/usr/bin/env bash
# faults.sh [JOBS [SEED]]: runs faults.py where no other process or file is.
# shellcheck source=../cluster/cluster.sh
source "$SRCDIR/test/cluster/cluster.sh"

cluster_start 0
mount -t tmpfs none /dev/shm
mkdir tmp
ulimit -c 0
TMPDIR=$scratch/tmp python3 "$SRCDIR/test/diagnose/faults.py" "${1:-6}" "${2:-$RANDOM}"

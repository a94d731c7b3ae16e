#!/usr/bin/env bash
# Hosts are nodes of the torus, and psets, whatever order BG_MAPPING asks for.
# shellcheck source=cluster.sh
source "$SRCDIR/test/cluster/cluster.sh"

unset DCMF_RANKS_PER_NODE DCMF_TORUS
cluster_start 2
# shellcheck disable=SC2016 # for that script to expand
lines '#!/bin/sh' 'host=$1; shift' 'exec on "$host" sh -c "$*"' >enter
chmod +x enter

BG_MAPPING=XYZT run 0 "$MPIEXEC" -launcher-exec ./enter -hosts n1:2,n2:2 \
    "$BUILDDIR/test/mpi/machine/torus.mpi"
output_has "xyzt 0000 0001 1000 1001"
output_has "node 0 0 2 2"
output_has "same 0 0 2 2"
output_has "diff 0 1 0 1"
output_has "tzyx 0 2 1 3"

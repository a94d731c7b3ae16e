#!/usr/bin/env bash
# Settings and mappings in real jobs.
# shellcheck source=../../tools/common.sh
source "$SRCDIR/test/tools/common.sh"
program=$BUILDDIR/test/mpi/machine/torus.mpi
refused=15 # MPI_ERR_OTHER
unset DCMF_RANKS_PER_NODE DCMF_TORUS BG_MAPPING

has_line() {
    (($(grep -cxF -- "$1" <<<"$output") == 1)) || fail "'$1' is not exactly once in: $output"
}

echo "A complaint is made once, whichever ranks have the cause"
run 0 env DCMF_BCAST=x DCMF_EAGRE=1 "$MPIEXEC" -n 3 "$program"
has_line "Invalid DCMF_BCAST option"
has_line "DCMF_EAGRE is not a setting, and is ignored. Did you mean DCMF_EAGER?"
has_line "xyzt 0000 0001 0002"
run 0 "$MPIEXEC" -n 2 "$program" : -n 3 env DCMF_NUMCOLORS=4 "$program"
has_line "Invalid DCMF_NUMCOLORS option"

echo "Ranks must agree in meaning, not in spelling"
run 0 "$MPIEXEC" env DCMF_REDUCE=ring "$program" : env DCMF_REDUCE=RI DCMF_SPIN=1 "$program"
run "$refused" "$MPIEXEC" "$program" : env DCMF_REDUCE=RI "$program"
output_has "DCMF_REDUCE is RING here but AUTO on rank 0"
printf '0 0 0 1\n0 0 0 0\n' >swapped
run "$refused" "$MPIEXEC" "$program" : env BG_MAPPING=swapped "$program"
output_has "BG_MAPPING places the ranks"

echo "Virtual nodes follow an order, and a grid of 2 by 4 gives each a square"
run 0 env DCMF_RANKS_PER_NODE=4 DCMF_TORUS=1x2x1 BG_MAPPING=XYZT "$MPIEXEC" -n 8 "$program"
has_line "xyzt 0000 0100 0001 0101 0002 0102 0003 0103"
has_line "node 0 1 0 1 0 1 0 1"
has_line "tzyx 0 1 2 3 4 5 6 7"
has_line "grid 0 2 1 3 4 6 5 7"
has_line "same 0 0 0 0 0 0 0 0"

echo "They follow a file too, and DCMF_TOPOLOGY=0 keeps the order"
printf '1 0 0 1\n0 0 0 0\n0 0 0 1\n1 0 0 0\n0 0 2 0\n' >map
run 0 env DCMF_RANKS_PER_NODE=2 DCMF_TOPOLOGY=0 BG_MAPPING=map "$MPIEXEC" -n 5 "$program"
has_line "xyzt 1001 0000 0001 1000 0020"
has_line "node 0 1 1 0 4"
has_line "grid 0 1 2 3 -1"
has_line "unfilled 0 1 2 3 4"
run "$refused" env BG_MAPPING=map "$MPIEXEC" -n 2 "$program"
output_has "BG_MAPPING: map, line 2: rank 1 is not in the node of rank 0"

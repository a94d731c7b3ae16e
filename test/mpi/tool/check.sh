#!/usr/bin/env bash
# mpiexec --check names each kind of misuse, and is silent on a correct program.
# shellcheck source=../../tools/common.sh
source "$SRCDIR/test/tools/common.sh"

checked=("$MPIEXEC" --check -n 3 "$BUILDDIR/test/mpi/tool/watched")

finds() {
    run 1 "${checked[@]}" "$1"
    output_has "$2"
}

finds wrong_type "rank 1: --check: MPI_Recv on MPI_COMM_WORLD expects 5 of MPI_FLOAT with tag 7, \
but MPI_Send on rank 0 sent 2 of MPI_INT"
finds wrong_order_of_fields "MPI_Mrecv on MPI_COMM_WORLD expects 3 of an unnamed datatype"
finds overlap "into which an unfinished MPI_Irecv is receiving"
finds modified "rank 0: --check: the send buffer of an MPI_Isend changed"
finds wrong_op "MPI_MAX"
finds wrong_count "MPI_Bcast on MPI_COMM_WORLD expects"
finds wrong_type_later "MPI_Ibcast on MPI_COMM_WORLD expects"
finds wrong_block "MPI_Gatherv on MPI_COMM_WORLD expects 2 of MPI_INT from rank 2, which gives 1"
finds wrong_root "root 1"

prints "" "$MPIEXEC" -n 3 "$BUILDDIR/test/mpi/tool/watched" buffered
finds buffered "MPI_Send"
[[ $output != *"unknown communicator"* ]] || fail "the checker's own messages are in: $output"

run 0 "${checked[@]}" leak
output_has "rank 0: --check: 1 handle from MPI_Comm_split never freed"
output_has "rank 2: --check: 2 handles from MPI_Type_create_struct never freed"
[[ $(wc -l <<<"$output") == 5 ]] || fail "expected five leaks in: $output"

prints "" "${checked[@]}" innocent
prints "" "${checked[@]}" also_innocent
DCMF_EAGER=0 prints "" "${checked[@]}" innocent

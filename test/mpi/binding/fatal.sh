#!/usr/bin/env bash
# A fatal error ends the job with its class as the status, and names the rank, call and cause.
set -euo pipefail

run() {
    timeout 60 "$MPIEXEC" -n 2 "$BUILDDIR/test/mpi/binding/fatal" "$1" 2>&1 </dev/null
}

expect() {
    local mistake=$1 class=$2 text=$3 status=0 output
    output=$(run "$mistake") || status=$?
    if [[ $status != "$class" || $output != *"$text"* ]]; then
        printf '%s: status %s, expected %s and "%s" in:\n%s\n' \
            "$mistake" "$status" "$class" "$text" "$output"
        exit 1
    fi
}

run nothing
expect early-send 15 'MPI_Send: called before MPI_Init'
expect early-type 15 'MPI_Type_contiguous: called before MPI_Init'
expect early-info 28 'MPI_Info_set: info is MPI_INFO_NULL'
expect session-only 5 'MPI_Barrier: comm is MPI_COMM_WORLD, which exists only between MPI_Init'
expect rank 6 'rank 1: MPI_Send: dest is 9, but the communicator has ranks 0 to 1 (MPI_ERR_RANK)'
expect class 14 'rank 1: MPI_Comm_call_errhandler: the message was truncated (MPI_ERR_TRUNCATE)'
expect unbuilt 44 'rank 1: MPIX_Comm_revoke: Meridian MPI does not provide this call'
expect self 2 'rank 1: MPI_Type_contiguous: count is -1'
expect abort 12 'rank 1: MPI_Comm_size: size is NULL'
expect late 15 'MPI_Recv: called after MPI_Finalize'
expect late-on-leaked 15 'MPI_Send: called after MPI_Finalize'

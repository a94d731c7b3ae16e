#!/usr/bin/env bash
# Shared memory needs no /dev/shm, and a window beyond the cgroup's memory is an error.
# shellcheck source=../../tools/common.sh
source "$SRCDIR/test/tools/common.sh"

unset DCMF_RANKS_PER_NODE
program=$BUILDDIR/test/mpi/rma/container

# Followed by a shell command and a program, runs both in a mount namespace of their own.
# shellcheck disable=SC2016 # for the inner shell
after=(unshare -rm sh -c 'eval "$0" && exec "$@"')

"${after[@]}" "mount -t tmpfs none /dev/shm" true || skip "needs user namespaces"
run 0 "${after[@]}" "mount -t tmpfs -o size=64m none /dev/shm" "$MPIEXEC" -n 2 "$program" window
for options in size=1m ro; do
    run 0 "${after[@]}" "mount -t tmpfs -o $options none /dev/shm" "$MPIEXEC" -n 16 "$program" alltoall
done

# Each of two ranks asks for 128 MiB. The limit is 300 MiB, and 100 are in use.
mkdir -p cgroup/memory
echo $((300 << 20)) | tee cgroup/memory.max >cgroup/memory/memory.limit_in_bytes
printf 'anon %d\nfile 1\nshmem %d\n' $((60 << 20)) $((40 << 20)) >cgroup/memory.stat
printf 'total_rss %d\ntotal_shmem %d\n' $((60 << 20)) $((40 << 20)) >cgroup/memory/memory.stat
printf 'MemAvailable: 9000000 kB\nSwapFree: 0 kB\n' >meminfo
run 0 "${after[@]}" "mount --bind cgroup /sys/fs/cgroup && mount --bind meminfo /proc/meminfo" \
    "$MPIEXEC" -n 2 "$program" refusal

#!/usr/bin/env bash
# Containers and shared machines. launch/container.sh has users without a name, and launch/scale.sh
# has many jobs side by side.
# shellcheck disable=SC2016 # the inner shells expand what is quoted
# shellcheck source=../launch/common.sh
source "$SRCDIR/test/launch/common.sh"

machine=$BUILDDIR/test/diagnose/machine

# One CPU, which the ranks keep to and take turns on.
mask=(sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status)
all=$("${mask[@]}")
cpu=${all##*[,-]}
prints "$(lines "$cpu" "$cpu")" taskset -c "$cpu" "$MPIEXEC" -n 2 "${mask[@]}"
prints '' taskset -c "$cpu" "$MPIEXEC" -n 2 "$machine" barriers

# A job that leaves CPUs free is not pinned, so that another can use them.
prints "$all" "$MPIEXEC" -n 1 "${mask[@]}"
prints "$(lines 'mpiexec: rank '{0,1}' is not bound')" \
    env HWLOC_SYNTHETIC='core:4 pu:1' "$MPIEXEC" --report-bindings -n 2 true

# A sanitizer needs descriptors and address space of its own.
if [[ $CFLAGS != *-fsanitize* ]]; then
    limited=("$MPIEXEC" -n 2 bash -c 'ulimit "$1" "$2" && exec "$0" "$3"' "$machine")
    prints '' "${limited[@]}" -n 8 exchange
    run 1 "$MPIEXEC" -n 2 "$machine" no-descriptors
    output_has "cannot start the progress thread: Too many open files"
    run 15 "${limited[@]}" -n 4 exchange
    output_has "Too many open files"
    run 34 "${limited[@]}" -v 8000 exchange
    output_has "shared memory: Cannot allocate memory"
    run 34 "$MPIEXEC" "$machine" no-memory
    output_has "MPI_Comm_dup: no memory"

    run 0 "$MPIEXEC" -n 256 "$machine" footprint
    ((output < 4096)) || fail "each of 256 ranks takes $output KiB"
fi

"$machine" no-call 2>/dev/null || (($? != 77)) || skip "needs seccomp"
for refusal in no-permission no-call denied-later no-membarrier; do
    prints '' "$MPIEXEC" -n 2 "$machine" $refusal
done

inside=(unshare -rm sh -c 'eval "$0" && exec "$@"')
"${inside[@]}" 'mount -t tmpfs none /dev/shm' true || skip "needs user namespaces"
for setup in 'mount -t tmpfs -o size=1m none /dev/shm' 'mount -t tmpfs -o ro none /dev/shm' \
    'touch null && mount --bind /dev/null null && mount -t tmpfs none /dev &&
        touch /dev/null && mount --bind null /dev/null && [ ! -e /dev/shm ]'; do
    prints '' "${inside[@]}" "$setup" "$MPIEXEC" -n 16 "$machine" alltoall
done

# Half a CPU, as each version of cgroups says it.
for quota in 'echo 50000 100000 >cpu.max' \
    'mkdir cpu && echo 50000 >cpu/cpu.cfs_quota_us && echo 100000 >cpu/cpu.cfs_period_us'; do
    grep -qE "$([[ $quota == mkdir* ]] && echo '[:,]cpu[:,]' || echo '^0::')" /proc/self/cgroup ||
        continue
    run 0 "${inside[@]}" "mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && $quota" \
        "$MPIEXEC" -n 2 "$machine" bursts
    ((output < 20)) || fail "a waiting rank used $output% of the computing one's CPU time"
done

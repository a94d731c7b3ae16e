#!/usr/bin/env bash
# Starting a job touches no resolver, network, device or hwloc plugin, and creates no file.
# shellcheck source=common.sh
source "$SRCDIR/test/launch/common.sh"

strace -o trace true || skip "needs strace, and the right to trace"

slow='AF_INET|AF_NETLINK|resolv\.conf|/etc/hosts|nsswitch|nscd|libnss|libfabric|libpmix|/hwloc_[a-z_]*\.so'
slow+='|/sys/bus/pci|/sys/devices/pci|/sys/class/(drm|infiniband|net)|O_CREAT|mkdir'
starts_lightly() {
    # LeakSanitizer cannot work under a tracer.
    run 0 env ASAN_OPTIONS=detect_leaks=0 strace -f -o trace -e trace=%file,%network "$@"
    grep -q 'libmpi\.so' trace || fail "the trace missed the ranks"
    ! grep -E "$slow" trace || fail "$*: see above"
    ! grep '"/dev/' trace | grep -Ev '"/dev/(null|urandom)"' || fail "$*: opened a device"
}

starts_lightly "$actor" barrier
starts_lightly "$MPIEXEC" -n 4 "$actor" barrier
starts_lightly "$MPIEXEC" -n 2 --bind-to core "$actor" barrier

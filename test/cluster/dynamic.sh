#!/usr/bin/env bash
# Spawning on other hosts, and connecting jobs that run on different ones.
# shellcheck source=cluster.sh
source "$SRCDIR/test/cluster/cluster.sh"

errand=$BUILDDIR/test/mpi/dynamic/errand
launch=("$MPIEXEC" -launcher-exec "$PWD/enter")
unset DCMF_RANKS_PER_NODE
cluster_start 3
# shellcheck disable=SC2016 # for that script to expand
lines '#!/bin/sh' 'host=$1; shift' 'exec on "$host" sh -c "$*"' >enter
chmod +x enter

# On one host, spawning leaves the network alone.
ASAN_OPTIONS=detect_leaks=0 prints 'head head head are 3 on 1 nodes' \
    strace -f -o calls "$MPIEXEC" "$errand" spawn 2 meet end meet
! grep -E 'socket\(AF_INET|libfabric' calls || fail "jobs on one host made those calls"

# New jobs take the next slots, and share memory with those of their host.
prints "$(lines 'n1 n1 n2 n2 are 4 on 2 nodes' 'n1 n3 are 2 on 2 nodes')" \
    "${launch[@]}" -hosts n1:2,n2:2,n3 -n 1 "$errand" \
    spawn 3 meet disconnect end meet disconnect spawn 1 meet end meet
prints 'head n3 n3 are 3 on 2 nodes' "${launch[@]}" "$errand" host=n3 spawn 2 meet end meet
run 4 "${launch[@]}" -hosts n1,n2 -n 1 "$errand" spawn 1 disconnect exit 4 end disconnect

# The name lies in the home folder, which all hosts see. Both have an address that leads nowhere.
for host in n1 n2; do
    on $host sh -c 'ip link add a-decoy up type bridge && ip address add 10.7.0.1/24 dev a-decoy'
done
on n1 "$errand" serve ocean meet wait >server 2>&1 &
eventually has_lines 1 '^pid ' server
run 137 on n2 "$MPIEXEC" -n 2 "$errand" call ocean meet crash
waits_for 1 $!
[[ $output$(<server) == *'are 3 on 2 nodes'* ]] || fail "printed '$output' and '$(<server)'"

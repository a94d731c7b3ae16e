#!/usr/bin/env bash
# Deadlocks across hosts, and messages that the network holds back for longer than it takes to
# find one.
# shellcheck source=../cluster/cluster.sh
source "$SRCDIR/test/cluster/cluster.sh"
# shellcheck source=common.sh
source "$SRCDIR/test/diagnose/common.sh"

cluster_start 4
# shellcheck disable=SC2016 # for that script to expand
lines '#!/bin/sh' 'host=$1; shift' 'exec on "$host" sh -c "exec $*"' >login
chmod +x login
across=("$MPIEXEC" -launcher-exec "$scratch/login" -launcher-fanout 1)

for name in ring exits slow_token; do
    play $name "${across[@]}" -hosts n1:1,n2:2 "$scenes" $name
done
play timeout "${across[@]}" -hosts n1,n2 --timeout $((TEST_LATENESS + 2)) "$scenes" one_computes

# Both ranks wait, with nothing to show for the message but the senders' and receivers' counts.
play held "${across[@]}" -hosts n3,n4 "$scenes" held_back
eventually has_lines 2 connected held.out
ip link set n4 nomaster
touch cut
sleep 3
ip link set n4 master br0
wait

saw ring 1 "mpiexec: deadlock" "rank 0 on n1: MPI_Recv" "rank 2 on n2: MPI_Recv" \
    "cycle: 0 -> 1 -> 2 -> 0"
saw exits 1 "rank 0 on n1: finalized" "rank 0 has called MPI_Finalize, while rank 2 waits for it"
saw timeout 124 "rank 0 on n1: not waiting for another rank" "rank 1 on n2: MPI_Recv"
saw slow_token 0
saw held 0 connected
[[ $output != *deadlock* ]] || fail "$output"

#!/usr/bin/env bash
# The fabric on awkward networks: decoy interfaces, a blocked link, and strangers.
# shellcheck source=cluster.sh
source "$SRCDIR/test/cluster/cluster.sh"

pair=$BUILDDIR/test/cluster/pair
across=("$MPIEXEC" -launcher-exec ./enter -hosts 'n1,n2' "$pair")
err_other=15 # MPI_ERR_OTHER, from MPI_Init
unset DCMF_RANKS_PER_NODE
cluster_start 2

# Starts proxies without the network, so that the network may be broken.
# shellcheck disable=SC2016 # for that script to expand
lines '#!/bin/sh' 'host=$1; shift' 'exec on "$host" sh -c "$*"' >enter
chmod +x enter

# A job on one node never touches the network, whose one interface here drops everything.
ASAN_OPTIONS=detect_leaks=0 prints passed unshare --net sh -c \
    'ip tuntap add sink mode tun && ip address add 10.8.0.1 peer 10.8.0.2 dev sink &&
    ip link set sink up && exec "$@"' - strace -f -o calls "$MPIEXEC" -n 2 "$pair"
grep -q memfd_create calls || fail "strace saw nothing"
! grep -E 'socket\(AF_INET|libfabric|process_vm_' calls || fail "a one-node job made those calls"

# Both hosts have a bridge to nowhere with the same address, and a second link that drops packets.
for i in 1 2; do
    on "n$i" ip -batch - <<END
link add a-decoy type bridge
link add a-port master a-decoy up type veth peer name a-end
link set a-end up
address add 10.7.0.1/24 dev a-decoy
address add 10.6.0.$i/24 dev a-end
link set a-decoy up
END
done
prints passed "${across[@]}"

FI_PROVIDER=none run $err_other "${across[@]}"
output_has 'no usable provider on n'
output_has 'FI_PROVIDER set to none'

ip link set n2 nomaster
DCMF_CONNECT_TIMEOUT=1 run $err_other "${across[@]}"
[[ $output =~ host\ n[12]\ cannot\ reach\ host\ n[12] ]] || fail "printed '$output'"
output_has 10.9.0.
output_has 10.7.0.1
ip link set n2 master br0

# The link breaks after start-up, before the first message.
DCMF_CONNECT_TIMEOUT=1 "${across[@]}" go >job 2>&1 &
eventually has_lines 1 '^pid ' job
ip link set n2 nomaster
touch go
waits_for 1 $!
output=$(<job)
[[ $output == *'rank 0 on n1'*10.9.0.1*'cannot reach rank 1 on n2'*10.9.0.2* ]] ||
    fail "printed '$output'"

# Strangers find rank 1's port: one is silent, one sends noise, one has the wrong key.
DCMF_RANKS_PER_NODE=1 "$MPIEXEC" -n 2 "$pair" strangers-done >job 2>&1 &
job=$!
eventually has_lines 1 '^pid ' job
port=$(ss -Hltnp | awk -v who="pid=$(sed -n 's/^pid //p' job)," 'index($0, who) { print $4 }')
[[ $port == 127.0.0.1:+([0-9]) ]] || fail "rank 1 listens on '$port', not on loopback alone"
exec 8<>"/dev/tcp/${port/://}"
head -c 5000 "$pair" >"/dev/tcp/${port/://}" || true
run 0 "$BUILDDIR/test/cluster/stranger" "${port#*:}"
touch strangers-done
waits_for 0 $job
has_lines 1 '^passed' job || fail "printed '$(<job)'"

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
! grep -E 'socket\(AF_INET|libfabric' calls || fail "a one-node job made those calls"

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

# With many decoys and few ports, a host also listens at an address and port that its peer offers.
for host in n1 n2; do
    seq -f 'address add 10.7.%g.1/24 dev a-decoy' 12 | on $host ip -batch -
    on $host sh -c 'echo 40000 40007 >/proc/sys/net/ipv4/ip_local_port_range'
done
prints passed "${across[@]}"
for host in n1 n2; do
    seq -f 'address delete 10.7.%g.1/24 dev a-decoy' 12 | on $host ip -batch -
    on $host sh -c 'echo 41000 60000 >/proc/sys/net/ipv4/ip_local_port_range'
done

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

ip link set n2 master br0

# A rank ends in the middle of a transfer. It gets the blame, and not the peer that loses it.
mishap=(-launcher-exec ./enter -hosts 'n1,n2' "$BUILDDIR/test/cluster/mishap")
ASAN_OPTIONS=detect_leaks=0 ends 7 'on n2 exited with status 7' "${mishap[@]}" exit 8000000
ends 7 'on n2 aborted the job' "${mishap[@]}" abort 8000000
ends 137 'on n2 was killed by signal 9' "${mishap[@]}" kill 8000000

# The link breaks under small messages, whose sends are all complete.
for host in n1 n2; do
    on $host sh -c 'echo 2 >/proc/sys/net/ipv4/tcp_retries2'
done
DCMF_CONNECT_TIMEOUT=1 "$MPIEXEC" "${mishap[@]}" none 8 >small 2>&1 &
eventually has_lines 1 '^pid ' small
ip link set n2 nomaster
waits_for 1 $!
grep -q 'cannot reach rank . on n' small || fail "printed '$(<small)'"

# A rank that is stopped for longer than any limit is not lost.
DCMF_RANKS_PER_NODE=1 DCMF_CONNECT_TIMEOUT=1 MPIEXEC_TIMEOUT=5 \
    run 124 "$MPIEXEC" -n 2 "$BUILDDIR/test/cluster/mishap" stop 8
output_has 'as MPIEXEC_TIMEOUT asks'

# What only fabric hardware does.
quirks=(env DCMF_RANKS_PER_NODE=1 DCMF_CONNECT_TIMEOUT=1 "$MPIEXEC" -n 2
    "$BUILDDIR/test/cluster/quirks")
run 0 "${quirks[@]}" register
run 1 "${quirks[@]}" report
output_has 'rank 0 on head cannot deliver a message'
run 1 "${quirks[@]}" lose
[[ $output == *'rank 1 on head'*'cannot reach rank 0'* ]] || fail "printed '$output'"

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

#!/usr/bin/env bash
# Jobs across hosts that are reached through a real sshd, by our mpiexec and by Hydra.
# shellcheck disable=SC2016 # the ranks' shells expand what is quoted
# shellcheck source=cluster.sh
source "$SRCDIR/test/cluster/cluster.sh"
# shellcheck source=../launch/across.sh
source "$SRCDIR/test/launch/across.sh"

cluster_start 4
sshd_start n1 n2 n3
launch=()

prints_sorted "$(hellos 5)" on n1 "$MPIEXEC" -hosts n1:2,n2,n3:2 "$actor" hello
if hydra=$(command -v mpiexec.hydra); then
    prints_sorted "$(hellos 4)" on n1 "$hydra" -hosts n1,n2 -ppn 2 -n 4 "$actor" hello
else
    echo "Hydra is not installed (Debian: mpich)"
fi

lines 'echo Welcome; echo warning >&2; printf "no newline"' >"$HOME/.bashrc"
prints_sorted "$(lines 'n1 10.9.0.254' 'n2 10.9.0.1' 'n3 10.9.0.2')" env SSH_CLIENT=ours \
    "$MPIEXEC" -launcher-fanout 1 -hosts n1,n2,n3 sh -c 'echo $(hostname) ${SSH_CLIENT%% *}'
text_arrives_unchanged
streams_arrive_whole
pmi_works
signals_arrive_once
losses_end_the_job

ends 1 "on n4: ssh exited with status 255: ssh: connect to host n4 port 22: Connection refused" \
    -hosts n1,n4 sleep 600
ends 1 "Could not resolve hostname n5" -hosts n5 true
ip neighbour replace 10.9.0.4 lladdr 02:00:00:00:00:01 dev br0 nud permanent
ends 1 "connect to host n4 port 22: Connection timed out" -launcher-timeout 3 -hosts n4 true

# Nothing of ours listens. A host that drops off the network is given up, and ends its ranks
# when its TCP does the same.
on n2 sh -c 'echo 2 >/proc/sys/net/ipv4/tcp_retries2'
start_job 2 -launcher-exec 'ssh -oConnectTimeout=60' -launcher-timeout 3 -hosts n1,n2 "${idler[@]}"
for host in n1 n2; do
    [[ $(on $host ss -Hltuxp | grep -vc '"sshd"') == 0 ]] || fail "$(on $host ss -ltuxp)"
done
[[ -z $(ss -Hltux) ]] || fail "$(ss -ltuxp)"
ip link set n2 down
waits_for 1 "$job"
has_lines 1 'lost the proxy on n2: no answer for 3 s' log || fail "$(<log)"
eventually are_dead log

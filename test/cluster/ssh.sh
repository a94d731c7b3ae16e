#!/usr/bin/env bash
# Jobs across hosts that are reached through a real sshd.
# shellcheck source=cluster.sh
source "$SRCDIR/test/cluster/cluster.sh"

cluster_start 3
sshd_start n1 n2 n3

prints n3 on n1 ssh n2 ssh n3 hostname
prints '' ip route show default

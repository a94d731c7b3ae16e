#!/usr/bin/env bash
# Jobs under MPICH's launcher, in a network of their own.
# shellcheck source=common.sh
source "$SRCDIR/test/launch/common.sh"

hydra=$(command -v mpiexec.hydra) || skip "Hydra is not installed (Debian: mpich)"
isolated=(unshare -rnu sh -c 'ip link set lo up && hostname localhost && exec "$@"' -)
"${isolated[@]}" true || skip "needs namespaces, ip and hostname"

prints_sorted "$(hellos 4)" "${isolated[@]}" "$hydra" -n 4 "$actor" hello
prints_sorted "$(lines 'rank '{0..4}' of 5, program 0, universe -1, hosts 0 0 1 0 0')" \
    "${isolated[@]}" "$hydra" -launcher fork -hosts localhost:2,127.0.0.1:1 -n 5 "$exchange"
prints_sorted "$(hellos 3)" "${isolated[@]}" "$hydra" -n 3 "$actor" sessions
run 42 "${isolated[@]}" "$hydra" -n 1 "$exchange" 42
run 1 "${isolated[@]}" "$hydra" -pmi-port -n 1 "$exchange"
output_has "leave out -pmi-port"

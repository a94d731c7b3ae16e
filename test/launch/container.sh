#!/usr/bin/env bash
# A job as root, as a user unknown to the system, and on a host without name or network.
# shellcheck source=common.sh
source "$SRCDIR/test/launch/common.sh"

isolated=(unshare -rnu sh -c 'hostname nowhere.invalid && exec "$@"' -)
stranger=(unshare --map-user=54321 --map-group=54321 env -u HOME -u USER -u LOGNAME)
{ "${isolated[@]}" true && "${stranger[@]}" true; } || skip "needs user namespaces"

prints 0 "${isolated[@]}" id -u
prints "$(hellos 1)" "${isolated[@]}" "$actor" hello
prints_sorted "$(hellos 2)" "${isolated[@]}" "$MPIEXEC" -n 2 "$actor" hello
prints_sorted "$(hellos 2)" "${isolated[@]}" "$MPIEXEC" --allow-run-as-root -n 2 "$actor" hello
prints_sorted "$(hellos 2)" "${stranger[@]}" "$MPIEXEC" -n 2 "$actor" hello

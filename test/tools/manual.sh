#!/usr/bin/env bash
# Every tool and every call that is built has a manual page, and groff accepts them.
# shellcheck source=common.sh
source "$SRCDIR/test/tools/common.sh"
pages=$STAGED/share/man

for tool in "$STAGED"/bin/*; do
    [[ -s $pages/man1/${tool##*/}.1 ]] || fail "$tool has no page"
done
calls=0
while read -r call; do
    [[ -s $pages/man3/$call.3 ]] || grep -q "\`${call%_c}\`" "$SRCDIR/doc/unbuilt.md" ||
        fail "$call has no page"
    calls=$((calls + 1))
done < <(sed -nE 's/^\w+ \*?(MPIX?_\w+)\(.*/\1/p' "$STAGED"/include/mpi{,x}.h)
((calls > 700)) || fail "only $calls calls were found in the headers"

command -v groff >/dev/null || skip "groff is missing (Debian: groff-base)"
prints "" env -C "$pages" groff -man -ww -z -Tascii "$pages"/man?/*
run 0 groff -man -Tascii -P-cbou "$pages/man1/mpirun.1" "$pages/man3/MPI_Ibcast.3"
output_has "--drop-in"
output_has "MPI_Ibcast, MPI_Ibcast_c - starts MPI_Bcast and returns at once"
output_has "int MPI_Ibcast_c(void *buffer, MPI_Count count,"

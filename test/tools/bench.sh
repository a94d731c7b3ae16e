#!/usr/bin/env bash
# The benchmark runs each of its cases, survives a failing peer and stops at wrong data.
# shellcheck source=common.sh
source "$SRCDIR/test/tools/common.sh"
bench=(python3 -B "$SRCDIR/test/bench/bench.py" --peers= --ours "$STAGED" --rounds 1 --turn 0.1)

run 0 "${bench[@]}" --baseline "$STAGED" launch-2 spawn-2 '*-8' 'halo-*' 'bcast-200K' matching barrier \
    communicators '*exchange' '*pack' 'sweep-*-0' 'sweep-*-3073'
[[ $output != *"left out"* ]] || fail "$output"
output_has "headline: geometric mean"
grep -q '^| latency-8 | [0-9].* | baseline | [0-9]' bench-results/results.md
for plot in leads sweep-latency sweep-bandwidth; do
    run 0 python3 -c "import xml.dom.minidom as x; x.parse('bench-results/$plot.svg')"
done

# The Fortran compiler may be another release than that of the sanitizers.
if [[ -e $STAGED/lib/libmpifort.so && $CFLAGS != *-fsanitize* ]]; then
    run 0 "${bench[@]}" 'mpif-*' 'mpi-*' 'f08-*'
    grep -q '^| f08-section-150000 | [0-9]' bench-results/results.md
fi

cp -a "$STAGED" broken
printf '#!/bin/sh\necho "out of order"\nexit 1\n' >broken/bin/mpiexec
run 0 "${bench[@]}" --baseline broken latency-8
output_has "baseline is left out of latency-8: failed"
output_has "out of order"

# Drops the last byte of each message.
cat >lossy.c <<'END'
#include <mpi.h>
int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    return PMPI_Send(buffer, count - 1, type, to, tag, comm);
}
END
run 0 "$STAGED/bin/mpicc" -shared -fPIC lossy.c -o lossy.so
cat >broken/bin/mpiexec <<END
#!/bin/sh
shift 2
exec '$STAGED/bin/mpiexec' -n 2 env ASAN_OPTIONS=verify_asan_link_order=0 \\
    LD_PRELOAD='$scratch/lossy.so' "\$@"
END
for row in latency-8 latency-48K sweep-latency-3073; do
    run 1 "${bench[@]}" --baseline broken $row
    output_has "baseline is left out of $row: WRONG DATA"
done

run 2 "${bench[@]}" nonsense
output_has "no row or section matches nonsense"

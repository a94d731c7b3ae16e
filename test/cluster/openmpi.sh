#!/usr/bin/env bash
# Jobs under Open MPI's mpiexec: Debian's, or the one that TEST_OPENMPI_MPIEXEC names.
# shellcheck source=cluster.sh
source "$SRCDIR/test/cluster/cluster.sh"
# shellcheck source=foreign.sh
source "$SRCDIR/test/cluster/foreign.sh"

needs_pmix
theirs=$(command -v "${TEST_OPENMPI_MPIEXEC:-mpiexec.openmpi}") ||
    skip "needs Open MPI's mpiexec (Debian: openmpi-bin), or its path in TEST_OPENMPI_MPIEXEC"
cluster_start 2
sshd_start n1 n2
export TMPDIR=$scratch LSAN_OPTIONS=${LSAN_OPTIONS-}
openmpi=("$theirs" --allow-run-as-root --oversubscribe --bind-to none -x LSAN_OPTIONS)

runs_jobs "0 0 1 1" "${openmpi[@]}" -H n1:2,n2:2 -n 4
ranks_print "$(lines 'rank 0 of 3, program 0, a' 'rank '{1,2}' of 3, program 1, b')" \
    "${openmpi[@]}" -n 1 "$actor" appnum a : -n 2 "$actor" appnum b
run 42 "${openmpi[@]}" -n 2 "$actor" abort 42

# Each launcher inside a rank of the other.
ranks_print "$({ hellos 2 && hellos 3; } | sort)" \
    "${openmpi[@]}" -n 2 "$actor" system "'$MPIEXEC' -n 3 '$actor' hello"
ranks_print "$({ hellos 2 && hellos 3; } | sort)" \
    "$MPIEXEC" -n 2 "$actor" system "${openmpi[*]@Q} -n 3 '$actor' hello"

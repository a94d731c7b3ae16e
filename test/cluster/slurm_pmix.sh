#!/usr/bin/env bash
# Jobs that srun starts with PMIx.
# shellcheck source=slurm_cluster.sh
source "$SRCDIR/test/cluster/slurm_cluster.sh"

needs_pmix
slurm_start 2
[[ $(srun --mpi=list 2>&1) == *pmix* ]] || skip "this Slurm has no PMIx plugin"
pmix=(srun --mpi=pmix)

runs_jobs "0 1 0 1" "${pmix[@]}" --nodes=2 --ntasks=4 --ntasks-per-node=2 --distribution=cyclic
ranks_print "$(hellos 3)" "${pmix[@]}" --nodes=1 --ntasks=3 "$actor" sessions
fails "${pmix[@]}" --nodes=2 --kill-on-bad-exit "$actor" desert-late 3

# A rank's child runs alone. The variables of a step are not for a step inside it.
ranks_print "$({ hellos 1 && hellos 2; } | sort)" \
    "${pmix[@]}" --ntasks=2 "$actor" system "'$actor' hello"
fails "${pmix[@]}" --ntasks=1 --cpus-per-task=2 \
    srun --overlap --mpi=none --ntasks=2 --cpus-per-task=1 "$actor" hello
output_has "started by Slurm's srun"

# As from the shell of an interactive step. libpmix 4.2 leaks in the second program of a rank.
export ASAN_OPTIONS=detect_leaks=0
# shellcheck disable=SC2016 # for that shell to expand
ranks_print "$({ hellos 1 && hellos 1 && hellos 2; } | sort)" "${pmix[@]}" --ntasks=1 \
    sh -c '"$0" hello && "$0" hello && "$1" -n 2 "$0" hello' "$actor" "$MPIEXEC"

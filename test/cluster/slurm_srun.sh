#!/usr/bin/env bash
# Jobs that srun starts on two hosts, with PMI-1 and with no protocol.
# shellcheck source=slurm_cluster.sh
source "$SRCDIR/test/cluster/slurm_cluster.sh"

slurm_start 2
runs_jobs "0 0 1 1" srun --mpi=pmi2 --nodes=2 --ntasks-per-node=2

fails srun --nodes=2 --ntasks=4 "$actor" hello
has_lines 4 "started by Slurm's srun.*--mpi=pmi2" - <<<"$output" || fail "printed $output"
prints "$(hellos 1)" srun --ntasks=1 "$actor" hello

# A rank's child runs alone, but the tasks of a step that the rank starts do not.
ranks_print "$({ hellos 1 && hellos 2; } | sort)" \
    srun --mpi=pmi2 --ntasks=2 "$actor" system "'$actor' hello"
fails srun --mpi=pmi2 --ntasks=1 --cpus-per-task=2 "$actor" system \
    "srun --overlap --mpi=none --ntasks=2 --cpus-per-task=1 '$actor' hello"
output_has "started by Slurm's srun"

#!/usr/bin/env bash
# Our mpiexec, and Hydra, in a Slurm allocation. No sshd runs, so only srun can reach the hosts.
# shellcheck disable=SC2016 # the jobs' shells expand what is quoted
# shellcheck source=slurm_cluster.sh
source "$SRCDIR/test/cluster/slurm_cluster.sh"

slurm_start 2
allocate=(salloc --quiet --nodes=2 --ntasks-per-node=2)

runs_jobs "0 0 1 1" "${allocate[@]}" "$MPIEXEC"
run 42 "${allocate[@]}" "$MPIEXEC" "$actor" abort 42
prints_sorted "$(lines '0 n1' '1 n2' '2 n1')" \
    "${allocate[@]}" "$MPIEXEC" -n 3 --map-by node sh -c 'echo "$PMI_RANK $(hostname)"'

# A site's default protocol for srun does not mislead the ranks.
SLURM_MPI_TYPE=pmi2 prints_sorted "$(hellos 4)" "${allocate[@]}" "$MPIEXEC" "$actor" hello
if hydra=$(command -v mpiexec.hydra); then
    ranks_print "$(hellos 4)" "${allocate[@]}" "$hydra" "$actor" sessions
fi

# A batch script is one process, whatever the number of tasks that it asked for.
cat >job <<'END'
#!/bin/sh
#SBATCH --nodes=2 --ntasks-per-node=2
"$1" hello && "$2" "$1" sessions && srun --mpi=pmi2 --ntasks=2 "$1" hello
echo "status $?"
END
run 0 sbatch --output=job.out job "$actor" "$MPIEXEC"
eventually has_lines 1 '^status ' job.out
prints_sorted "$({ hellos 1 && hellos 4 && hellos 2 && echo 'status 0'; } | sort)" cat job.out

#!/usr/bin/env bash
# The library's PMI client: alone, under mpiexec, under a strict server, and under the wrong launcher.
# shellcheck disable=SC2016 # the ranks' shells expand what is quoted
# shellcheck source=common.sh
source "$SRCDIR/test/launch/common.sh"

prints "rank 0 of 1, program -1, universe $(nproc), hosts 0" "$exchange"
cpus=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)
prints "rank 0 of 1, program 0, universe $cpus, hosts 0" "$MPIEXEC" -n 1 "$exchange"
rest=", universe $((cpus > 3 ? cpus : 3)), hosts 0 0 0"
prints_sorted \
    "$(lines 'rank '{'0 of 3, program 0',{1,2}' of 3, program 1'}"$rest")" \
    "$MPIEXEC" "$exchange" : -n 2 "$exchange"
run 1 "$exchange" 512
run 42 "$exchange" 42

strict=(python3 "$SRCDIR/test/launch/strict_server.py" 3)
prints_sorted "$(lines 'rank '{0..2}' of 3, program -1, universe 3, hosts 0 1 0')" \
    "${strict[@]}" '(vector,(0,2,1))' "$exchange"
prints_sorted "$(lines 'rank '{0..2}' of 3, program -1, universe 3, hosts 0 0 0')" \
    "${strict[@]}" '' "$exchange"

# One MPI program after another in each rank.
prints_sorted "$({ hellos 2 && hellos 2; } | sort)" \
    "$MPIEXEC" -n 2 sh -c '"$0" hello && "$0" hello' "$actor"

# A rank's child is a singleton, or can start a job of its own.
SLURM_STEP_NUM_TASKS=2 prints_sorted "$({ hellos 1 && hellos 2; } | sort)" \
    "$MPIEXEC" -n 2 "$actor" system "'$actor' hello"
prints_sorted "$({ hellos 3 && hellos 2; } | sort)" \
    "$MPIEXEC" -n 2 "$actor" system "'$MPIEXEC' -n 3 '$actor' hello"

# Sessions after MPI_Finalize, in which a rank's death again ends the job.
prints_sorted "$(hellos 3)" "$MPIEXEC" -n 3 "$actor" sessions
prints_sorted "$(hellos 3)" "${strict[@]}" '(vector,(0,1,3))' "$actor" sessions
ends 3 "rank 1" -n 2 "$actor" desert-late 3
run 0 "$MPIEXEC" -n 2 "$actor" leave

# refuses TEXT TEXT VARIABLE...
refuses() {
    local status=0
    output=$("${guard[@]}" env "${@:3}" "$actor" hello 2>&1 </dev/null) || status=$?
    [[ $status != 0 && $output != *"rank 0 of"* ]] || fail "${*:3}: ran, and printed $output"
    output_has "$1"
    output_has "$2"
}
refuses "Open MPI's launcher" "Meridian MPI's mpiexec" OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_RANK=2
refuses "Slurm's srun" "--mpi=pmi2" SLURM_STEP_NUM_TASKS=4
refuses "PMIx" "Meridian MPI's mpiexec" PMIX_RANK=1 SLURM_STEP_NUM_TASKS=1
refuses "port mode" "-pmi-port" PMI_PORT=nowhere.invalid:1
refuses "no PMI_FD" "Meridian MPI's mpiexec" PMI_RANK=1 PMI_SIZE=2
refuses "PMI_FD=99 is not an open socket" "leave that descriptor open" PMI_FD=99 PMI_RANK=0 PMI_SIZE=2
refuses "PMI_FD=1 is not an open socket" "PMI_FD=-1" PMI_FD=1 PMI_RANK=0 PMI_SIZE=2
refuses "PMIx" "Meridian MPI's mpiexec" PMIX_NAMESPACE=gone PMIX_RANK=0

# What an outer launcher left behind hides no step of several tasks.
step=(SLURM_JOB_ID=7 SLURM_STEP_ID=1 SLURM_STEP_NUM_TASKS=4)
refuses "Slurm's srun" "PMI_FD=-1" "${step[@]}" PMIX_NAMESPACE=slurm.pmix.7.0 PMIX_RANK=0
refuses "Slurm's srun" "PMI_FD=-1" "${step[@]}" OMPI_COMM_WORLD_SIZE=1 PMIX_NAMESPACE=outer \
    PMIX_RANK=0 sh -c 'SLURM_TASK_PID=$$ exec "$@"' -
refuses "Slurm's srun" "PMI_FD=-1" "${step[@]}" "$MPIEXEC" \
    sh -c '"$0" system "SLURM_STEP_ID=2 \"$0\" $1"'
prints "$(hellos 1)" env "${step[@]}" PMI_FD=-1 "$actor" hello

# One task, or a batch script, is a singleton by right.
prints "$(hellos 1)" env OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0 "$actor" hello
prints "$(hellos 1)" env SLURM_STEP_NUM_TASKS=1 "$actor" hello
prints "$(hellos 1)" env SLURM_NTASKS=4 SLURM_PROCID=0 "$actor" hello

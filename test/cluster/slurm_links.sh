#!/usr/bin/env bash
# Our mpiexec's links when all hosts share the stdin and stdout of one srun.
# shellcheck source=slurm_cluster.sh
source "$SRCDIR/test/cluster/slurm_cluster.sh"
# shellcheck source=../launch/across.sh
source "$SRCDIR/test/launch/across.sh"

slurm_start 3
# shellcheck disable=SC2016 # for that shell to expand
salloc --quiet --nodes=3 --ntasks-per-node=2 \
    sh -c 'export -p | grep "^export SLURM_" >variables && mv variables allocation && sleep 600' &
eventually test -e allocation
# shellcheck source=/dev/null
source ./allocation
launch=()

text_arrives_unchanged
streams_arrive_whole
pmi_works
failures_name_their_host
signals_arrive_once
losses_end_the_job
ends 1 "srun: error: Unable to create step" -hosts n1,n9 true

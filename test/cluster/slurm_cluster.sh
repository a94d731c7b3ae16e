# shellcheck shell=bash
# A real Slurm in the cluster of cluster.sh, which comes with this file, as does foreign.sh.
#
#   slurm_start N     makes N hosts of 4 CPUs each, and returns once jobs can run on all of them
# shellcheck source=cluster.sh
source "$SRCDIR/test/cluster/cluster.sh"
# shellcheck source=foreign.sh
source "$SRCDIR/test/cluster/foreign.sh"

slurm_is_idle() {
    [[ $(sinfo --noheader --states=idle --responding --format=%D) == "$1" ]]
}

slurm_start() {
    local i state=/run/cluster/slurm
    command -v slurmctld slurmd srun | has_lines 3 / - ||
        skip "needs Slurm (Debian: slurmctld slurmd slurm-client)"
    cluster_start "$1"
    unset "${!SBATCH_@}" "${!SALLOC_@}" "${!SRUN_@}"
    export SLURM_CONF=$state/slurm.conf
    mkdir $state $state/head

    # Nobody else can reach this network, so it needs no munge.
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MailProg=/bin/true
StateSaveLocation=$state/head
SlurmdSpoolDir=$state/%n
SlurmdPidFile=$state/%n.pid
TmpFS=$state/%n
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=n[1-$1] CPUs=4
PartitionName=all Nodes=ALL Default=YES
END
    slurmctld -D &>$state/head.log &
    for i in $(seq "$1"); do
        mkdir "$state/n$i"
        on "n$i" slurmd -D -N "n$i" &>"$state/n$i.log" &
    done
    eventually slurm_is_idle "$1"
}

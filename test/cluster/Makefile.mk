CLUSTER_TESTS = test/cluster/ssh.sh
CLUSTER_TESTS += test/cluster/openmpi.sh test/cluster/slurm_mpiexec.sh test/cluster/slurm_pmix.sh \
	test/cluster/slurm_srun.sh
CLUSTER_TESTS += test/cluster/slurm_links.sh
CLUSTER_TESTS += test/cluster/torus.sh
CLUSTER_TESTS += test/cluster/dynamic.sh
TESTS += $(CLUSTER_TESTS)
EXTRA_DIST += $(CLUSTER_TESTS) test/cluster/cluster.sh
EXTRA_DIST += test/cluster/foreign.sh test/cluster/slurm_cluster.sh

TESTS += test/cluster/fabric.sh
EXTRA_DIST += test/cluster/fabric.sh
check_PROGRAMS += test/cluster/pair test/cluster/stranger
test_cluster_stranger_LDADD = libcore.la
check_PROGRAMS += test/cluster/mishap test/cluster/quirks
test_cluster_quirks_LDADD = libcore.la

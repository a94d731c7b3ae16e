CLUSTER_TESTS = test/cluster/ssh.sh
TESTS += $(CLUSTER_TESTS)
EXTRA_DIST += $(CLUSTER_TESTS) test/cluster/cluster.sh

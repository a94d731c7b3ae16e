MPI_TESTS += \
	test/mpi/pt2pt/async.mpi \
	test/mpi/pt2pt/big.mpi \
	test/mpi/pt2pt/completion.mpi \
	test/mpi/pt2pt/flow.mpi \
	test/mpi/pt2pt/idle.mpi \
	test/mpi/pt2pt/long.mpi \
	test/mpi/pt2pt/modes.mpi \
	test/mpi/pt2pt/partitioned.mpi \
	test/mpi/pt2pt/thread_traffic.mpi \
	test/mpi/pt2pt/traffic.mpi
EXTRA_DIST += test/mpi/pt2pt/pairs.h test/mpi/pt2pt/traffic.h

MPI_TESTS += \
	test/mpi/comm/dims.mpi \
	test/mpi/comm/errors.mpi \
	test/mpi/comm/group.mpi \
	test/mpi/comm/hardware.mpi \
	test/mpi/comm/inter.mpi \
	test/mpi/comm/intra.mpi \
	test/mpi/comm/many.mpi \
	test/mpi/comm/session.mpi \
	test/mpi/comm/thread_create.mpi \
	test/mpi/comm/topo.mpi \
	test/mpi/comm/waits_for_all.mpi
EXTRA_DIST += test/mpi/comm/members.h

MPI_TESTS += \
	test/mpi/dynamic/spawn.mpi
EXTRA_DIST += test/mpi/dynamic/jobs.h

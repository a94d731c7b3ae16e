MPI_TESTS += \
	test/mpi/dynamic/ports.mpi \
	test/mpi/dynamic/rounds.mpi \
	test/mpi/dynamic/spawn.mpi \
	test/mpi/dynamic/thread_spawn.mpi
EXTRA_DIST += test/mpi/dynamic/jobs.h test/mpi/dynamic/jobs.sh
TESTS += test/mpi/dynamic/jobs.sh
check_PROGRAMS += test/mpi/dynamic/errand

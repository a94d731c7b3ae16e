MPI_TESTS += \
	test/mpi/rma/alloc_mem.mpi \
	test/mpi/rma/errors.mpi \
	test/mpi/rma/random_epochs.mpi \
	test/mpi/rma/spawned.mpi \
	test/mpi/rma/thread_contention.mpi \
	test/mpi/rma/windows.mpi
TESTS += test/mpi/rma/container.sh
check_PROGRAMS += test/mpi/rma/container
EXTRA_DIST += test/mpi/rma/container.sh test/mpi/rma/flavors.h

MPI_TESTS += \
	test/mpi/io/big.mpi \
	test/mpi/io/calls.mpi \
	test/mpi/io/failures.mpi \
	test/mpi/io/representations.mpi \
	test/mpi/io/thread_holes.mpi \
	test/mpi/io/thread_sharing.mpi \
	test/mpi/io/views.mpi
EXTRA_DIST += test/mpi/io/files.h

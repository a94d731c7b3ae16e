MPI_TESTS += \
	test/mpi/env/attributes.mpi \
	test/mpi/env/errors.mpi \
	test/mpi/env/info.mpi \
	test/mpi/env/queries.mpi

MPI_TESTS += test/mpi/tool/tool.mpi

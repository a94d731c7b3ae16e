MPI_TESTS += test/mpi/machine/torus.mpi
TESTS += test/mpi/machine/jobs.sh
EXTRA_DIST += test/mpi/machine/jobs.sh

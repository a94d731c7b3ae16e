MPI_TESTS += test/mpi/tool/tool.mpi

TESTS += test/mpi/tool/check.sh test/mpi/tool/profile.sh
EXTRA_DIST += test/mpi/tool/check.sh test/mpi/tool/profile.sh
check_PROGRAMS += test/mpi/tool/watched
test_mpi_tool_watched_LDFLAGS = -no-install

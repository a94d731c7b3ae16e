MPI_TESTS += \
	test/mpi/binding/arguments.mpi \
	test/mpi/binding/profiling.mpi \
	test/mpi/binding/significance.mpi

BINDING_SHELL_TESTS = \
	test/mpi/binding/fatal.sh \
	test/mpi/binding/generator.sh \
	test/mpi/binding/surface.sh
TESTS += $(BINDING_SHELL_TESTS)
EXTRA_DIST += $(BINDING_SHELL_TESTS) test/mpi/binding/rejects.h
check_PROGRAMS += test/mpi/binding/fatal

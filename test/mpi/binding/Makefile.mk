MPI_TESTS += \
	test/mpi/binding/arguments.mpi \
	test/mpi/binding/constants.mpi \
	test/mpi/binding/profiling.mpi \
	test/mpi/binding/significance.mpi

BINDING_SHELL_TESTS = \
	test/mpi/binding/fatal.sh \
	test/mpi/binding/generator.sh \
	test/mpi/binding/surface.sh
TESTS += $(BINDING_SHELL_TESTS)
EXTRA_DIST += $(BINDING_SHELL_TESTS) test/mpi/binding/rejects.h
check_PROGRAMS += test/mpi/binding/fatal

# NAME.abi.mpi is the test NAME in the standard ABI. `make check-abi` runs all that can be, which
# leaves out those that rely on MPICH's values or on what only its ABI has.
ABI_TESTS = test/mpi/binding/constants.abi.mpi test/mpi/binding/profiling.abi.mpi \
	test/mpi/env/attributes.abi.mpi test/mpi/pt2pt/completion.abi.mpi test/mpi/tool/tool.abi.mpi
MPICH_ABI_TESTS = test/mpi/binding/arguments.mpi test/mpi/binding/significance.mpi \
	test/mpi/datatype/% test/mpi/env/errors.mpi test/mpi/env/info.mpi test/mpi/env/queries.mpi \
	test/mpi/pt2pt/modes.mpi
ALL_ABI_TESTS = $(patsubst %.mpi,%.abi.mpi,$(filter-out $(MPICH_ABI_TESTS),$(MPI_TESTS)))
ABI_INCLUDES = -Iinclude/mpi_abi -I$(srcdir)/include/mpi_abi
TESTS += $(ABI_TESTS)
CLEANFILES += $(MPI_TESTS:.mpi=.abi.mpi)

# The tests take MPI_Count for long long, as it is in the MPICH ABI.
%.abi.mpi: %.c libmpi_abi.la
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) -D_GNU_SOURCE $(ABI_INCLUDES) -pthread $(CFLAGS) -O0 \
		-Wno-format $< -o $@ $(LDFLAGS) -L.libs -lmpi_abi -lm \
		-Wl,--disable-new-dtags,-rpath,'$(abs_builddir)/.libs'

.PHONY: check-abi
check-abi:
	$(MAKE) check TESTS='$(ALL_ABI_TESTS)' check_PROGRAMS= check_DATA=

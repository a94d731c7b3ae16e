# A test's suffix says how it runs: .unit and .sh directly, .mpi under mpiexec, .fuzz on its seeds.
TEST_EXTENSIONS = .unit .mpi .sh .fuzz
MPI_LOG_COMPILER = $(srcdir)/test/run-mpi-test
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export SRCDIR='$(abs_srcdir)' BUILDDIR='$(abs_builddir)' \
	MPIEXEC='$(abs_builddir)/src/launch/mpiexec' STAGED='$(abs_builddir)/stage$(prefix)' \
	CC='$(CC)' FC='$(FC)' CFLAGS='$(CFLAGS)';
EXTRA_DIST += test/run-mpi-test test/mpi/expect.h test/mpi/seccomp.h

# A program with no variables of its own is an MPI program, built from the source of its name.
AM_DEFAULT_SOURCE_EXT = .c
LDADD = libmpi.la -lm
# Link straight to the build folder's library, with no libtool script around the program, and
# in a way that another MPI on LD_LIBRARY_PATH cannot override.
AM_LDFLAGS = -no-install -Wl,--disable-new-dtags

# Each fragment adds to these. Unit tests link $(UNIT_LIBS).
MPI_TESTS =
UNIT_TESTS =
UNIT_LIBS = libcore.la $(CHECK_LIBS)

include test/mpi/binding/Makefile.mk
include test/mpi/coll/Makefile.mk
include test/mpi/comm/Makefile.mk
include test/mpi/datatype/Makefile.mk
include test/mpi/dynamic/Makefile.mk
include test/mpi/env/Makefile.mk
include test/mpi/io/Makefile.mk
include test/mpi/machine/Makefile.mk
include test/mpi/pt2pt/Makefile.mk
include test/mpi/rma/Makefile.mk
include test/mpi/tool/Makefile.mk
include test/applications/Makefile.mk
include test/cluster/Makefile.mk
include test/diagnose/Makefile.mk
include test/fortran/Makefile.mk
include test/fuzz/Makefile.mk
include test/launch/Makefile.mk
include test/model/Makefile.mk
include test/speed/Makefile.mk
include test/tools/Makefile.mk
include test/unit/Makefile.mk
include test/bench/Makefile.mk

check_PROGRAMS += $(MPI_TESTS)
TESTS += $(MPI_TESTS)
if HAVE_CHECK
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)
endif

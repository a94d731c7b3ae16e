ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -Iinclude -I$(srcdir)/include -I$(srcdir)/src -Isrc \
	$(HWLOC_CFLAGS) $(FABRIC_CFLAGS) $(PMIX_CFLAGS)
AM_CFLAGS = -std=gnu23 $(WARNING_CFLAGS) -pthread -fvisibility=hidden -fno-plt

# Each folder's fragment adds to these.
bin_PROGRAMS =
bin_SCRIPTS =
check_PROGRAMS =
check_LTLIBRARIES =
include_HEADERS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md CHANGELOG.md doc examples quickstart .ci .clang-format .clang-tidy .flake8
TESTS =

# Everything below the bindings. Each ABI's library, the tools and the unit tests link it.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =
libcore_la_LIBADD = -lm

include src/util/Makefile.mk
include src/model/Makefile.mk
include src/pmi/Makefile.mk
include src/adi/Makefile.mk
include src/coll/Makefile.mk
include src/mpir/Makefile.mk
include src/binding/Makefile.mk
include src/launch/Makefile.mk
include src/tools/Makefile.mk
include src/tune/Makefile.mk
include src/tools/man/Makefile.mk
include packaging/Makefile.mk
include src/calibrate/Makefile.mk
include test/Makefile.mk

FORTRAN_INPUTS = src/binding/fortran/base.f90.in src/binding/fortran/mpi.f90.in \
	src/binding/fortran/mpi_f08.f90.in src/binding/fortran/mpif.h.in \
	src/binding/fortran/names.h.in src/binding/generator/fortran_entry.py \
	src/binding/generator/fortran_modules.py src/binding/generator/fortran_rows.py
FORTRAN_ENTRIES = src/binding/generated/fortran/bound_entries.c \
	src/binding/generated/fortran/mpi_entries.c src/binding/generated/fortran/pmpi_entries.c
FORTRAN_TEXTS = src/binding/generated/fortran/base.f90 src/binding/generated/fortran/mpi.f90 \
	src/binding/generated/fortran/mpi_f08.f90 src/binding/generated/fortran/mpif.h

EXTRA_DIST += $(FORTRAN_INPUTS) $(FORTRAN_TEXTS)
MAINTAINERCLEANFILES += $(FORTRAN_ENTRIES) $(FORTRAN_TEXTS)
$(BINDING_STAMP): $(FORTRAN_INPUTS)
$(FORTRAN_ENTRIES) $(FORTRAN_TEXTS): | $(BINDING_STAMP)

libmpi_la_SOURCES += src/binding/fortran/hooks.c src/binding/fortran/hooks.h

if HAVE_FORTRAN
FORTRAN_BASE = src/binding/fortran/base.lo
FORTRAN_MODULES = include/mpi.mod include/mpi_f08.mod
nodist_include_HEADERS = $(FORTRAN_MODULES) src/binding/generated/fortran/mpif.h
CLEANFILES += include/*.mod

lib_LTLIBRARIES += libmpifort.la
libmpifort_la_SOURCES = $(FORTRAN_ENTRIES) \
	src/binding/fortran/call.c \
	src/binding/fortran/callbacks.c \
	src/binding/fortran/entry.h \
	src/binding/fortran/held.h \
	src/binding/fortran/sections.c \
	src/binding/fortran/symbols.c
libmpifort_la_LIBADD = $(FORTRAN_BASE)
libmpifort_la_DEPENDENCIES = $(libmpifort_la_LIBADD) libmpi.la
# Were libtool told of libmpi, it would put the prefix in the run path, and a copy would look there.
libmpifort_la_LDFLAGS = -version-info 12 -Wl,.libs/libmpi.so -Wl,-rpath,'$$ORIGIN'

# The modules' code needs no Fortran runtime, so C's linker serves.
$(FORTRAN_BASE): src/binding/generated/fortran/base.f90
	@$(MKDIR_P) include $(@D)
	$(AM_V_GEN)$(LIBTOOL) --silent --tag=CC --mode=compile $(FC) $(FCFLAGS) -Jinclude -c -o $@ $<

# gfortran leaves a module file alone if its contents stay the same.
$(FORTRAN_MODULES): include/%.mod: src/binding/generated/fortran/%.f90 $(FORTRAN_BASE)
	$(AM_V_GEN)$(FC) $(FCFLAGS) -Jinclude -cpp -fsyntax-only $< && touch $@
endif

.PHONY: install-fortran-name uninstall-fortran-name
install-exec-hook: install-fortran-name
uninstall-hook: uninstall-fortran-name
install-fortran-name:
	test -z '$(FC)' || ln -sf libmpifort.so.12 '$(DESTDIR)$(libdir)/libmpichfort.so.12'
uninstall-fortran-name:
	rm -f '$(DESTDIR)$(libdir)/libmpichfort.so.12'

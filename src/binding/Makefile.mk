BINDING_INPUTS = include/mpi.h.in include/mpix.h.in src/binding/constants.def \
	src/binding/api/attr.def src/binding/api/coll.def src/binding/api/comm.def \
	src/binding/api/convert.def src/binding/api/datatype.def src/binding/api/dynamic.def \
	src/binding/api/env.def src/binding/api/error.def src/binding/api/group.def \
	src/binding/api/info.def src/binding/api/io.def src/binding/api/mpix.def \
	src/binding/api/op.def src/binding/api/pt2pt.def src/binding/api/request.def \
	src/binding/api/rma.def src/binding/api/runtime.def src/binding/api/session.def \
	src/binding/api/tool.def src/binding/api/topo.def \
	src/binding/generator/__init__.py src/binding/generator/__main__.py \
	src/binding/generator/abi_entry.py src/binding/generator/abi_values.py \
	src/binding/generator/headers.py src/binding/generator/manual.py src/binding/manual.def \
	src/binding/generator/buffers.py src/binding/generator/c_body.py \
	src/binding/generator/c_entry.py src/binding/generator/c_syntax.py \
	src/binding/generator/c_watch.py \
	src/binding/generator/constants.py src/binding/generator/kinds.py \
	src/binding/generator/source.py src/binding/generator/table.py \
	src/binding/generator/unbuilt.py
BINDING_SOURCES = \
	src/binding/generated/attr.c src/binding/generated/coll.c src/binding/generated/comm.c \
	src/binding/generated/convert.c src/binding/generated/datatype.c \
	src/binding/generated/dynamic.c src/binding/generated/env.c src/binding/generated/error.c \
	src/binding/generated/group.c src/binding/generated/info.c src/binding/generated/io.c \
	src/binding/generated/mpix.c src/binding/generated/op.c src/binding/generated/pt2pt.c \
	src/binding/generated/request.c src/binding/generated/rma.c src/binding/generated/runtime.c \
	src/binding/generated/session.c src/binding/generated/tool.c src/binding/generated/topo.c
BINDING_INCLUDES = include/mpi.h include/mpix.h
BINDING_UNBUILT = src/binding/generated/unbuilt.md
BINDING_STAMP = src/binding/generated.stamp

# The outputs are shipped, so that a tarball builds without Python.
include_HEADERS += $(BINDING_INCLUDES)
EXTRA_DIST += $(BINDING_INPUTS) $(BINDING_UNBUILT) $(BINDING_STAMP)
MAINTAINERCLEANFILES = $(BINDING_SOURCES) $(BINDING_INCLUDES) $(BINDING_UNBUILT) $(BINDING_STAMP)

# The generator touches only the outputs that change, so a stamp records when it ran.
$(BINDING_STAMP): $(BINDING_INPUTS) configure.ac
	@test '$(PYTHON)' != : || { echo 'Generating the bindings needs Python 3.9' >&2; exit 1; }
	$(AM_V_GEN)PYTHONPATH=$(srcdir)/src/binding $(PYTHON) -B -m generator $(srcdir) $(VERSION)
	@touch $@
$(BINDING_SOURCES) $(BINDING_INCLUDES) $(BINDING_UNBUILT): | $(BINDING_STAMP)

# Make updates what it includes before any goal, so even a single object finds mpi.h. It would
# not look in the source tree for an included stamp, hence the second file.
-include src/binding/generated.mk
CLEANFILES += src/binding/generated.mk
src/binding/generated.mk: $(BINDING_STAMP)
	@$(MKDIR_P) $(@D) && touch $@

.PHONY: update-unbuilt
update-unbuilt: $(BINDING_UNBUILT)
	cp $< $(srcdir)/doc/unbuilt.md

lib_LTLIBRARIES = libmpi.la libmpicxx.la
BINDING_OF_C = $(BINDING_SOURCES) \
	src/binding/check.c src/binding/check.h \
	src/binding/entry.c src/binding/entry.h
libmpi_la_SOURCES = $(BINDING_OF_C) src/binding/dialect.c
libmpi_la_LIBADD = libcore.la
libmpi_la_LDFLAGS = -version-info 12 -export-symbols-regex '^(P?MPIX?_|MPIR_Dup_fn|MPIR_F08_|MPIR_F_)'

include src/binding/abi/Makefile.mk
include src/binding/fortran/Makefile.mk

libmpicxx_la_SOURCES = src/binding/no_cxx.c
libmpicxx_la_LDFLAGS = -version-info 12

# The names that Debian gives MPICH's libraries.
.PHONY: install-debian-names uninstall-debian-names
install-exec-hook: install-debian-names
uninstall-hook: uninstall-debian-names
install-debian-names:
	ln -sf libmpi.so.12 '$(DESTDIR)$(libdir)/libmpich.so.12'
	ln -sf libmpicxx.so.12 '$(DESTDIR)$(libdir)/libmpichcxx.so.12'
uninstall-debian-names:
	rm -f '$(DESTDIR)$(libdir)/libmpich.so.12' '$(DESTDIR)$(libdir)/libmpichcxx.so.12'

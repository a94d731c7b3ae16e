bin_PROGRAMS += src/tools/mpiinfo
src_tools_mpiinfo_SOURCES = src/tools/mpiinfo.c
src_tools_mpiinfo_LDADD = libcore.la $(HWLOC_LIBS) -ldl

WRAPPERS = src/tools/mpicc src/tools/mpicxx
PKGCONFIG_FILES = src/tools/meridian-mpi.pc src/tools/mpi.pc src/tools/mpi-c.pc \
	src/tools/mpi-cxx.pc src/tools/mpich.pc

bin_SCRIPTS += $(WRAPPERS)
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = $(PKGCONFIG_FILES)
CLEANFILES += $(WRAPPERS) $(PKGCONFIG_FILES)
EXTRA_DIST += src/tools/wrapper.in src/tools/meridian-mpi.pc.in

# Only relative paths are written into these files, so that the install tree can be moved.
RELATIVE = realpath -ms --relative-to
FILL_IN = $(MKDIR_P) $(@D) && $(SED) -e 's|@name[@]|$(@F)|' -e 's|@version[@]|$(VERSION)|' \
	-e "s|@bin_to_include[@]|$$($(RELATIVE)='$(bindir)' '$(includedir)')|" \
	-e "s|@bin_to_lib[@]|$$($(RELATIVE)='$(bindir)' '$(libdir)')|" \
	-e "s|@lib_to_include[@]|$$($(RELATIVE)='$(libdir)' '$(includedir)')|"

$(WRAPPERS): src/tools/wrapper.in Makefile
	$(AM_V_GEN)$(FILL_IN) $(srcdir)/src/tools/wrapper.in >$@ && chmod +x $@

$(PKGCONFIG_FILES): src/tools/meridian-mpi.pc.in Makefile
	$(AM_V_GEN)$(FILL_IN) $(srcdir)/src/tools/meridian-mpi.pc.in >$@

.PHONY: settings-page
settings-page: src/tools/mpiinfo
	src/tools/mpiinfo --markdown >$(srcdir)/doc/settings.md

# What `mpiexec --drop-in` gives to the loader, which cannot run a sanitizer there.
pkglib_LTLIBRARIES = redirect.la
redirect_la_SOURCES = src/launch/redirect.c src/launch/sonames.h
redirect_la_LIBADD = -ldl
redirect_la_LDFLAGS = -module -avoid-version
REDIRECT_FILES = redirect.la src/launch/redirect.lo
$(REDIRECT_FILES): private override CFLAGS += -fno-sanitize=all

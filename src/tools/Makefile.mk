bin_PROGRAMS += src/tools/mpiinfo
src_tools_mpiinfo_SOURCES = src/tools/mpiinfo.c
src_tools_mpiinfo_LDADD = libcore.la $(HWLOC_LIBS) -ldl

WRAPPERS = src/tools/mpicc src/tools/mpicxx
PKGCONFIG_FILES = src/tools/meridian-mpi.pc src/tools/mpi.pc src/tools/mpi-c.pc \
	src/tools/mpi-cxx.pc src/tools/mpich.pc src/tools/mpi_abi.pc
# Each is NAME=TOOL.
TOOL_ALIASES = mpic++=mpicxx mpiCC=mpicxx mpicc_abi=mpicc mpicxx_abi=mpicxx
if HAVE_FORTRAN
WRAPPERS += src/tools/mpifort
PKGCONFIG_FILES += src/tools/mpi-fort.pc
TOOL_ALIASES += mpif77=mpifort mpif90=mpifort
endif

bin_SCRIPTS += $(WRAPPERS)
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = $(PKGCONFIG_FILES)
CLEANFILES += $(WRAPPERS) $(PKGCONFIG_FILES)
EXTRA_DIST += src/tools/wrapper.in src/tools/meridian-mpi.pc.in

# Only relative paths are written into these files, so that the install tree can be moved.
RELATIVE = realpath -ms --relative-to
FILL_IN = $(MKDIR_P) $(@D) && $(SED) -e 's|@name[@]|$(@F)|' -e 's|@version[@]|$(VERSION)|' \
	-e 's|@fortran_compiler[@]|$(FC)|' \
	-e "s|@bin_to_include[@]|$$($(RELATIVE)='$(bindir)' '$(includedir)')|" \
	-e "s|@bin_to_lib[@]|$$($(RELATIVE)='$(bindir)' '$(libdir)')|" \
	-e "s|@lib_to_include[@]|$$($(RELATIVE)='$(libdir)' '$(includedir)')|"

$(WRAPPERS): src/tools/wrapper.in Makefile
	$(AM_V_GEN)$(FILL_IN) $(srcdir)/src/tools/wrapper.in >$@ && chmod +x $@

PC_IS_ABI = $(filter mpi_abi.pc,$(@F))
PC_LINKS = $(if $(filter mpi-fort.pc,$(@F)),-lmpifort )-lmpi$(if $(PC_IS_ABI),_abi)
$(PKGCONFIG_FILES): src/tools/meridian-mpi.pc.in Makefile
	$(AM_V_GEN)$(FILL_IN) -e 's|@libraries[@]|$(PC_LINKS)|' \
		-e 's|@subfolder[@]|$(if $(PC_IS_ABI),/mpi_abi)|' \
		-e 's|@flavor[@]|in the $(if $(PC_IS_ABI),standard,MPICH) ABI|' \
		$(srcdir)/src/tools/meridian-mpi.pc.in >$@

.PHONY: install-aliases uninstall-aliases
install-exec-hook: install-aliases
uninstall-hook: uninstall-aliases
install-aliases:
	cd '$(DESTDIR)$(bindir)' && for alias in $(TOOL_ALIASES); do \
		ln -sf $${alias#*=} $${alias%=*} || exit; done
uninstall-aliases:
	for alias in $(TOOL_ALIASES); do rm -f '$(DESTDIR)$(bindir)'/$${alias%=*}; done

.PHONY: settings-page
settings-page: src/tools/mpiinfo
	src/tools/mpiinfo --markdown >$(srcdir)/doc/settings.md

# What `mpiexec --drop-in` gives to the loader, which cannot run a sanitizer there.
pkglib_LTLIBRARIES = redirect.la
redirect_la_SOURCES = src/launch/redirect.c src/launch/sonames.h
redirect_la_LIBADD = -ldl
redirect_la_LDFLAGS = -module -avoid-version
REDIRECT_FILES = redirect.la src/launch/redirect.lo
$(REDIRECT_FILES): private override CFLAGS := $(filter-out -fsanitize%,$(CFLAGS))

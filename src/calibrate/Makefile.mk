# An MPI program like any other, with its own copy of the cost model and the settings.
noinst_PROGRAMS = src/calibrate/mpicalibrate
src_calibrate_mpicalibrate_SOURCES = \
	src/calibrate/calibrate.h \
	src/calibrate/fit.c \
	src/calibrate/measure.c \
	src/calibrate/mpicalibrate.c \
	src/tools/plot.c
src_calibrate_mpicalibrate_LDADD = libmpi.la libcore.la
src_calibrate_mpicalibrate_LDFLAGS = -no-install -Wl,--disable-new-dtags

# The installed one finds the library from its own place, where libtool would name the prefix.
bin_PROGRAMS += src/calibrate/installed/mpicalibrate
src_calibrate_installed_mpicalibrate_SOURCES = $(src_calibrate_mpicalibrate_SOURCES)
src_calibrate_installed_mpicalibrate_LDADD = libcore.la
src_calibrate_installed_mpicalibrate_DEPENDENCIES = libcore.la libmpi.la
src_calibrate_installed_mpicalibrate_LDFLAGS = -Wl,--no-as-needed,.libs/libmpi.so \
	-Wl,--disable-new-dtags,-rpath,'$$ORIGIN'/"$$($(RELATIVE)='$(bindir)' '$(libdir)')"

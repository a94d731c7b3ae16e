# An MPI program like any other, with its own copy of the cost model and the settings.
bin_PROGRAMS += src/calibrate/mpicalibrate
src_calibrate_mpicalibrate_SOURCES = \
	src/calibrate/calibrate.h \
	src/calibrate/fit.c \
	src/calibrate/measure.c \
	src/calibrate/mpicalibrate.c \
	src/tools/plot.c
src_calibrate_mpicalibrate_LDADD = libmpi.la libcore.la
src_calibrate_mpicalibrate_LDFLAGS = -Wl,--disable-new-dtags

bin_PROGRAMS += src/tune/mpitune
src_tune_mpitune_SOURCES = \
	src/tools/plot.c \
	src/tools/plot.h \
	src/tune/measure.c \
	src/tune/mpitune.c \
	src/tune/options.c \
	src/tune/options.h \
	src/tune/predict.c \
	src/tune/results.c \
	src/tune/results.h \
	src/tune/tune.h
src_tune_mpitune_LDADD = libcore.la -ldl

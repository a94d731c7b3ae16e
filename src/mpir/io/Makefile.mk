libcore_la_SOURCES += src/mpir/file.h \
	src/mpir/io/file.c

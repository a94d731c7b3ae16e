libcore_la_SOURCES += src/mpir/file.h \
	src/mpir/io/access.c \
	src/mpir/io/datarep.c \
	src/mpir/io/exchange.c \
	src/mpir/io/file.c \
	src/mpir/io/hints.c \
	src/mpir/io/internal.h \
	src/mpir/io/locks.c \
	src/mpir/io/posix.c \
	src/mpir/io/shared.c \
	src/mpir/io/view.c \
	src/mpir/io/window.c \
	src/mpir/io/window.h \
	src/mpir/io/worker.c

libcore_la_SOURCES += src/mpir/win.h \
	src/mpir/rma/access.c \
	src/mpir/rma/atomic.c src/mpir/rma/atomic.h \
	src/mpir/rma/attach.c \
	src/mpir/rma/internal.h \
	src/mpir/rma/lock.c \
	src/mpir/rma/origin.c \
	src/mpir/rma/segment.c \
	src/mpir/rma/sync.c \
	src/mpir/rma/target.c \
	src/mpir/rma/window.c

libcore_la_SOURCES += src/mpir/watch.h \
	src/mpir/watch/agreement.c \
	src/mpir/watch/internal.h \
	src/mpir/watch/leaks.c \
	src/mpir/watch/notes.c \
	src/mpir/watch/operation.c \
	src/mpir/watch/page.c \
	src/mpir/watch/profile.c \
	src/mpir/watch/regions.c \
	src/mpir/watch/signature.c \
	src/mpir/watch/watch.c
EXTRA_DIST += src/mpir/watch/page.html

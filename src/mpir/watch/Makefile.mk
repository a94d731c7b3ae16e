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

# The assembler reads the page, unseen by the compiler's list of dependencies.
AM_CPPFLAGS += -DPROFILE_PAGE='"$(srcdir)/src/mpir/watch/page.html"'
src/mpir/watch/page.lo: src/mpir/watch/page.html

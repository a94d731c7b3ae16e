libcore_la_SOURCES += \
	src/mpir/diagnose.h \
	src/mpir/diagnose/caller.c \
	src/mpir/diagnose/collective.c \
	src/mpir/diagnose/internal.h \
	src/mpir/diagnose/waits.c

libcore_la_SOURCES += \
	src/mpir/dynamic/internal.h \
	src/mpir/dynamic/names.c \
	src/mpir/dynamic/port.c \
	src/mpir/dynamic/spawn.c \
	src/mpir/dynamic.h

libcore_la_SOURCES += \
	src/mpir/comm/channel.c \
	src/mpir/comm/comm.c \
	src/mpir/comm/create.c \
	src/mpir/comm/dup.c \
	src/mpir/comm/free.c \
	src/mpir/comm/group.c \
	src/mpir/comm/group_calls.c \
	src/mpir/comm/hardware.c \
	src/mpir/comm/hints.c \
	src/mpir/comm/inter.c \
	src/mpir/comm/internal.h \
	src/mpir/comm/meeting.c \
	src/mpir/comm/session.c \
	src/mpir/comm/split.c \
	src/mpir/comm/split_type.c \
	src/mpir/comm.h \
	src/mpir/group.h \
	src/mpir/session.h
libcore_la_LIBADD += $(HWLOC_LIBS)

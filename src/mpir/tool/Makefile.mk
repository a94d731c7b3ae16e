libcore_la_SOURCES += src/mpir/tool.h \
	src/mpir/tool/categories.c \
	src/mpir/tool/control.c \
	src/mpir/tool/events.c \
	src/mpir/tool/internal.h \
	src/mpir/tool/performance.c \
	src/mpir/tool/statistics.c \
	src/mpir/tool/tool.c

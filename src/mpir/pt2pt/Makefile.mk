libcore_la_SOURCES += \
	src/mpir/env/runtime.c \
	src/mpir/pt2pt.h \
	src/mpir/pt2pt/buffered.c \
	src/mpir/pt2pt/completion.c \
	src/mpir/pt2pt/exchange.c \
	src/mpir/pt2pt/generalized.c \
	src/mpir/pt2pt/internal.h \
	src/mpir/pt2pt/observed.c \
	src/mpir/pt2pt/partitioned.c \
	src/mpir/pt2pt/persistent.c \
	src/mpir/pt2pt/probe.c \
	src/mpir/pt2pt/request.c \
	src/mpir/pt2pt/send.c \
	src/mpir/pt2pt/status.c \
	src/mpir/request.h \
	src/mpir/runtime.h \
	src/mpir/status.h

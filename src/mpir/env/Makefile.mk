libcore_la_SOURCES += src/mpir/attr.h src/mpir/counts.h src/mpir/dialect.h src/mpir/env.h \
	src/mpir/errhandler.h src/mpir/info.h \
	src/mpir/env/abi.c \
	src/mpir/env/attr.c \
	src/mpir/env/env.c \
	src/mpir/env/dialect.c \
	src/mpir/env/errhandler.c \
	src/mpir/env/error_code.c \
	src/mpir/env/info.c \
	src/mpir/env/info_env.c src/mpir/env/info_env.h

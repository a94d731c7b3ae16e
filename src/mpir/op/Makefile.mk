libcore_la_SOURCES += src/mpir/op.h \
	src/mpir/op/apply.c \
	src/mpir/op/kernels.c src/mpir/op/kernels.h \
	src/mpir/op/op.c

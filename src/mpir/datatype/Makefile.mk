libcore_la_SOURCES += src/mpir/datatype.h \
	src/mpir/datatype/datatype.c \
	src/mpir/datatype/named.c \
	src/mpir/datatype/scalars.h

libcore_la_SOURCES += src/mpir/datatype.h \
	src/mpir/datatype/arrays.c \
	src/mpir/datatype/compile.c \
	src/mpir/datatype/construct.c \
	src/mpir/datatype/dataloop.h \
	src/mpir/datatype/datatype.c \
	src/mpir/datatype/elements.c \
	src/mpir/datatype/external.c \
	src/mpir/datatype/external.h \
	src/mpir/datatype/footprint.c \
	src/mpir/datatype/movers.c \
	src/mpir/datatype/named.c \
	src/mpir/datatype/pack.c \
	src/mpir/datatype/predefined.c \
	src/mpir/datatype/recipe.c \
	src/mpir/datatype/recipe.h \
	src/mpir/datatype/scalars.h \
	src/mpir/datatype/stored.c \
	src/mpir/datatype/stored.h \
	src/mpir/datatype/strides.c \
	src/mpir/datatype/strides.h \
	src/mpir/datatype/walk.c \
	src/mpir/datatype/windows.c

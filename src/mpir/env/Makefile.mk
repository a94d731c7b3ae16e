libcore_la_SOURCES += src/mpir/attr.h src/mpir/counts.h src/mpir/dialect.h src/mpir/errhandler.h \
	src/mpir/info.h

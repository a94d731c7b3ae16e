libcore_la_SOURCES += src/mpir/env/runtime.c src/mpir/runtime.h

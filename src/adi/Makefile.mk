libcore_la_SOURCES += src/adi/lock.c src/adi/lock.h

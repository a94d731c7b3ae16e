libcore_la_SOURCES += \
	src/pmi/client.h \
	src/pmi/launcher.c src/pmi/launcher.h \
	src/pmi/mapping.c src/pmi/mapping.h \
	src/pmi/pmi.c src/pmi/pmi.h \
	src/pmi/pmi1.c \
	src/pmi/request.h \
	src/pmi/singleton.c \
	src/pmi/spawn.c src/pmi/spawn.h \
	src/pmi/standstill.h \
	src/pmi/wire.c src/pmi/wire.h
if HAVE_PMIX
libcore_la_SOURCES += src/pmi/pmix.c
libcore_la_LIBADD += -ldl
endif

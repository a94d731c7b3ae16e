libcore_la_SOURCES += \
	src/util/buffer.c src/util/buffer.h \
	src/util/clock.h \
	src/util/compiler.h \
	src/util/cpus.c src/util/cpus.h \
	src/util/descriptor.c src/util/descriptor.h \
	src/util/door.c src/util/door.h \
	src/util/error.c src/util/error.h \
	src/util/hash.h \
	src/util/lines.c src/util/lines.h \
	src/util/limits.c src/util/limits.h \
	src/util/map_file.c \
	src/util/pool.c src/util/pool.h \
	src/util/settings.c src/util/settings.def src/util/settings.h src/util/settings_text.c \
	src/util/thread.h \
	src/util/torus.c src/util/torus.h

libcore_la_SOURCES += src/coll/coll.h src/coll/names.h

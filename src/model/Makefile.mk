libcore_la_SOURCES += src/model/machine.c src/model/machine.h src/model/machine_file.c \
	src/model/route.c src/model/route.h

machinesdir = $(pkgdatadir)/machines
dist_machines_DATA = src/model/machines/bluegene-p.machine src/model/machines/cluster.machine

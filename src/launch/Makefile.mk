bin_PROGRAMS += src/launch/mpiexec
src_launch_mpiexec_SOURCES = \
	src/launch/agent.c src/launch/agent.h \
	src/launch/ask.c src/launch/ask.h \
	src/launch/binding.c src/launch/binding.h \
	src/launch/controller.c src/launch/controller.h \
	src/launch/deadlock.c src/launch/deadlock.h \
	src/launch/description.c src/launch/description.h \
	src/launch/drop_in.c src/launch/drop_in.h \
	src/launch/environment.c src/launch/environment.h \
	src/launch/family.c src/launch/family.h \
	src/launch/frame.c src/launch/frame.h \
	src/launch/hostlist.c src/launch/hostlist.h \
	src/launch/input.c src/launch/input.h \
	src/launch/job.h \
	src/launch/layout.c src/launch/layout.h \
	src/launch/loop.c src/launch/loop.h \
	src/launch/mpiexec.c \
	src/launch/offspring.c src/launch/offspring.h \
	src/launch/options.c src/launch/options.h \
	src/launch/output.c src/launch/output.h \
	src/launch/picture.c src/launch/picture.h \
	src/launch/proxy.c src/launch/proxy.h \
	src/launch/remote.c src/launch/remote.h \
	src/launch/request.c src/launch/request.h \
	src/launch/server.c src/launch/server.h \
	src/launch/signals.c src/launch/signals.h \
	src/launch/sink.c src/launch/sink.h \
	src/launch/slurm.c src/launch/slurm.h \
	src/launch/source_line.c src/launch/source_line.h \
	src/launch/spawn.c src/launch/spawn.h \
	src/launch/starter.c src/launch/starter.h \
	src/launch/stillness.c src/launch/stillness.h \
	src/launch/store.c src/launch/store.h \
	src/launch/streams.c src/launch/streams.h \
	src/launch/support.c src/launch/support.h \
	src/launch/text.c src/launch/text.h \
	src/launch/tree.c src/launch/tree.h \
	src/launch/values.c src/launch/values.h \
	src/model/machine_file.c src/pmi/mapping.c src/pmi/wire.c src/util/descriptor.c src/util/lines.c
# Flags of its own give it its own objects for the last ones, so it builds without the library.
src_launch_mpiexec_CFLAGS = $(AM_CFLAGS)
src_launch_mpiexec_LDADD = $(HWLOC_LIBS) -ldl -lm

install-exec-local: install-mpirun
uninstall-local: uninstall-mpirun
.PHONY: install-mpirun uninstall-mpirun
install-mpirun:
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	ln -sf mpiexec '$(DESTDIR)$(bindir)/mpirun'
uninstall-mpirun:
	rm -f '$(DESTDIR)$(bindir)/mpirun'

check_PROGRAMS += test/speed/calls
EXTRA_DIST += test/speed/instructions.sh

.PHONY: instructions
instructions: src/launch/mpiexec test/speed/calls
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/test/speed/instructions.sh

DIAGNOSE_TESTS = test/diagnose/deadlock.sh test/diagnose/hosts.sh test/diagnose/machines.sh \
	test/diagnose/faults.sh test/diagnose/soak.sh test/diagnose/valgrind.sh
DIAGNOSE_ACTORS = test/diagnose/scenes test/diagnose/machine test/diagnose/soak
TESTS += $(DIAGNOSE_TESTS)
check_PROGRAMS += $(DIAGNOSE_ACTORS)
EXTRA_DIST += $(DIAGNOSE_TESTS) test/diagnose/common.sh test/diagnose/faults.py \
	test/diagnose/footprint.sh

# Its reports name source lines.
test_diagnose_scenes_CFLAGS = $(AM_CFLAGS) -g -fno-optimize-sibling-calls

# The long runs: see doc/debugging.md.
FAULT_JOBS = 500
SOAK_SECONDS = 3600
SOAK_LOAD = 100
.PHONY: fault-test soak footprint
fault-test: src/launch/mpiexec test/diagnose/soak
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/test/diagnose/faults.sh $(FAULT_JOBS)
soak: src/launch/mpiexec test/diagnose/soak
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/test/diagnose/soak.sh $(SOAK_SECONDS) $(SOAK_LOAD)
footprint: src/launch/mpiexec test/diagnose/machine
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/test/diagnose/footprint.sh

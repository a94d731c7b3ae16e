EXTRA_DIST += \
	test/bench/bench.h test/bench/collectives.c test/bench/datatypes.c test/bench/main.c \
	test/bench/files.c test/bench/payload.c test/bench/pt2pt.c test/bench/windows.c test/bench/spawn.c \
	test/bench/forms.c test/bench/modes.c test/bench/fortran.c test/bench/kernels.F90 \
	test/bench/programs.py test/bench/python_cases.py \
	test/bench/bench.py test/bench/jobs.py test/bench/libraries.py test/bench/plots.py \
	test/bench/results.py test/bench/rows.py test/bench/forced.py test/bench/install-peers

# make bench PEERS=FOLDER BENCH='latency-8 --rounds 21'; BENCH=--help lists the options.
.PHONY: bench
bench: all
	@set -f; CC='$(CC)' FC='$(FC)' PEERS='$(PEERS)' $(PYTHON) -B $(srcdir)/test/bench/bench.py --ours . $(BENCH)

check_PROGRAMS += test/model/scenes examples/cg examples/halo examples/transpose
TESTS += test/model/simulate.sh test/model/calibrate.sh
EXTRA_DIST += test/model/simulate.sh test/model/calibrate.sh test/model/accuracy.py

UNIT_TESTS += test/model/fit.unit
test_model_fit_unit_SOURCES = test/model/fit.c src/calibrate/fit.c
test_model_fit_unit_LDADD = $(UNIT_LIBS)

UNIT_TESTS += test/model/formats.unit
test_model_formats_unit_LDADD = $(UNIT_LIBS)
EXTRA_DIST += test/model/format-1.machine

# A target NAME.c has its seeds in the folder NAME.seeds, and links $(FUZZ_LIBS).
FUZZ_TESTS = test/fuzz/pmi_mapping.fuzz
test_fuzz_pmi_mapping_fuzz_LDADD = $(FUZZ_LIBS)

FUZZ_TESTS += test/fuzz/pmi_wire.fuzz
test_fuzz_pmi_wire_fuzz_LDADD = $(FUZZ_LIBS)

FUZZ_TESTS += test/fuzz/packets.fuzz
test_fuzz_packets_fuzz_LDADD = $(FUZZ_LIBS)

FUZZ_TESTS += test/fuzz/host_file.fuzz
test_fuzz_host_file_fuzz_SOURCES = test/fuzz/host_file.c src/launch/hostlist.c \
	src/launch/support.c src/launch/text.c
test_fuzz_host_file_fuzz_LDADD = $(FUZZ_LIBS)

FUZZ_TESTS += test/fuzz/link.fuzz
test_fuzz_link_fuzz_SOURCES = test/fuzz/link.c src/launch/description.c src/launch/frame.c \
	src/launch/support.c
test_fuzz_link_fuzz_LDADD = $(FUZZ_LIBS)

# The driver is a library, so that the linker passes it over when libFuzzer brings a main.
FUZZ_LIBS = test/fuzz/libreplay.la libcore.la
check_LTLIBRARIES += test/fuzz/libreplay.la
test_fuzz_libreplay_la_SOURCES = test/fuzz/replay.c test/fuzz/fuzz.h

check_PROGRAMS += $(FUZZ_TESTS)
TESTS += $(FUZZ_TESTS)
FUZZ_LOG_COMPILER = bash -c 'exec "$$0" "$$SRCDIR/$${0%.fuzz}".seeds/*'
EXTRA_DIST += test/fuzz/run $(FUZZ_TESTS:.fuzz=.seeds)

TOOL_TESTS = test/tools/bench.sh test/tools/build_systems.sh test/tools/drop_in.sh \
	test/tools/manual.sh test/tools/layers.sh test/tools/mpiinfo.sh \
	test/tools/netpipe.sh test/tools/packages.sh test/tools/wrappers.sh
TESTS += $(TOOL_TESTS)
EXTRA_DIST += $(TOOL_TESTS) test/tools/common.sh

# A trial installation, which tests find as $STAGED.
check_DATA = stage/stamp
stage/stamp: $(lib_LTLIBRARIES) $(pkglib_LTLIBRARIES) $(bin_PROGRAMS) $(bin_SCRIPTS) \
		$(include_HEADERS) $(abiinclude_HEADERS) $(MANS) $(BINDING_STAMP) $(pkgconfig_DATA)
	$(AM_V_GEN)rm -rf stage && $(MAKE) -s install DESTDIR='$(abs_builddir)/stage' >stage.log 2>&1 \
		|| { cat stage.log; exit 1; }
	@touch $@

CLEANFILES += stage.log
clean-local:
	rm -rf stage bench-results

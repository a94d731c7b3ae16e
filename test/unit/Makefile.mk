EXTRA_DIST += test/unit/run.h
UNIT_TESTS += test/unit/match.unit test/unit/settings.unit
test_unit_match_unit_LDADD = $(UNIT_LIBS)
test_unit_settings_unit_LDADD = $(UNIT_LIBS)
UNIT_TESTS += test/unit/group.unit
test_unit_group_unit_LDADD = $(UNIT_LIBS)
UNIT_TESTS += test/unit/pmi.unit
test_unit_pmi_unit_LDADD = $(UNIT_LIBS)

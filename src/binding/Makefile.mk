BINDING_INPUTS = include/mpi.h.in include/mpix.h.in src/binding/constants.def \
	src/binding/generator/__main__.py
BINDING_STAMP = src/binding/generated.stamp

include_HEADERS += include/mpi.h include/mpix.h

$(BINDING_STAMP): $(BINDING_INPUTS)
	$(AM_V_GEN)PYTHONPATH=$(srcdir)/src/binding $(PYTHON) -B -m generator $(srcdir) $(VERSION)
	@$(MKDIR_P) $(@D) && touch $@

# Make updates what it includes before any goal, so even a single object finds mpi.h.
-include $(BINDING_STAMP)

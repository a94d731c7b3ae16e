EXTRA_DIST += test/applications/install test/applications/run.py test/applications/catalog.py \
	test/applications/inputs

# make applications APPLICATIONS=FOLDER RUN='lammps --compare 5'; RUN=--help lists the options.
.PHONY: applications
applications: stage/stamp
	@set -f; $(PYTHON) -B $(srcdir)/test/applications/run.py --ours 'stage$(prefix)' \
		--folder '$(APPLICATIONS)' $(RUN)

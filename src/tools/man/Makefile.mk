# Manual pages. A tool's page quotes its help, so that the two cannot disagree.
TOOL_PAGES = src/tools/man/mpicc.1 src/tools/man/mpiexec.1 src/tools/man/mpiinfo.1 \
	src/tools/man/mpicalibrate.1 src/tools/man/mpitune.1
nodist_man1_MANS = $(TOOL_PAGES)
CLEANFILES += $(TOOL_PAGES)
EXTRA_DIST += $(TOOL_PAGES:=.in)

src/tools/man/mpicalibrate.1: src/calibrate/mpicalibrate
src/tools/man/mpicc.1: src/tools/mpicc
src/tools/man/mpiexec.1: src/launch/mpiexec
src/tools/man/mpiinfo.1: src/tools/mpiinfo
src/tools/man/mpitune.1: src/tune/mpitune
$(TOOL_PAGES): %: %.in
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		$(filter-out %.in,$^) $(if $(findstring mpicc,$@),--showme:help,--help) >$@.help && \
		$(SED) -i 's/\\/\\e/g; s/-/\\-/g; s/^/\\\&/' $@.help && \
		$(SED) -e 's|@version[@]|$(VERSION)|' -e '/@help[@]/{r $@.help' -e 'd}' $< >$@ && rm $@.help

# The generator writes the calls' pages, which a tarball has in its sources.
CALL_PAGES = src/binding/generated/man
CALL_PAGES_HERE = $(firstword $(wildcard $(CALL_PAGES)) $(srcdir)/$(CALL_PAGES))
PAGE_ALIASES = $(subst =mpifort,=mpicc,$(subst =mpicxx,=mpicc,$(TOOL_ALIASES))) \
	$(addsuffix =mpicc,$(filter-out mpicc,$(notdir $(WRAPPERS)))) mpirun=mpiexec
EXTRA_DIST += $(CALL_PAGES)
$(CALL_PAGES): | $(BINDING_STAMP)

.PHONY: install-pages uninstall-pages
install-data-local: install-pages
uninstall-local: uninstall-pages
install-pages:
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man1' '$(DESTDIR)$(mandir)/man3'
	$(INSTALL_DATA) $(CALL_PAGES_HERE)/*.3 '$(DESTDIR)$(mandir)/man3'
	cd '$(DESTDIR)$(mandir)/man1' && for alias in $(PAGE_ALIASES); do \
		ln -sf $${alias#*=}.1 $${alias%=*}.1 || exit; done
uninstall-pages:
	ls $(CALL_PAGES_HERE) | xargs -I PAGE rm -f '$(DESTDIR)$(mandir)/man3/PAGE'
	for alias in $(PAGE_ALIASES); do rm -f '$(DESTDIR)$(mandir)/man1'/$${alias%=*}.1; done

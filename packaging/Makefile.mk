EXTRA_DIST += packaging/make-deb packaging/try-installs

# The install tree can be moved, so the package is made from this build whatever its prefix.
.PHONY: deb
deb: all
	@test '$(bindir) $(libdir) $(includedir) $(mandir)' = \
		'$(addprefix $(prefix)/,bin lib include share/man)' || \
		{ echo 'make deb needs the default folders under the prefix' >&2; exit 1; }
	rm -rf deb && $(MAKE) -s install DESTDIR='$(abs_builddir)/deb' >/dev/null
	$(srcdir)/packaging/make-deb 'deb$(prefix)' $(VERSION)
	rm -rf deb

# make install, make uninstall and make dist, for the top Makefile. docs/install.md describes them.

# The script gets these as they were typed: neither make nor the shell expands them.
unexport PREFIX DESTDIR
installer = $(foreach name,PREFIX DESTDIR,$(name)='$(subst ','\'',$(value $(name)))') common/make/install

# The script calls make, and so is given its jobs, but for `make -n`.
run_installer = $(if $(findstring n,$(firstword -$(MAKEFLAGS))),,+)@BUILD_COMMAND='$(call build)' $(installer)
programs_asked = $(filter-out 0 no,$(WITH_PROGRAMS))$(filter command line,$(origin ASSIGNMENTS))

.PHONY: install install-tools uninstall dist
## install: installs the programs with their solutions, the tools and a module file in PREFIX
install:
	$(run_installer) $(ASSIGNMENTS)

## install-tools: installs the tools and a module file, with no solution; WITH_PROGRAMS=1 adds the programs
install-tools:
	$(run_installer) --no-answers $(if $(programs_asked),$(ASSIGNMENTS))

## uninstall: removes them from PREFIX
uninstall:
	@$(installer) --remove

RELEASE := cuda-labs-$(shell cat VERSION)
## dist: packs the last commit as a source archive
dist:
	@[[ -e .git ]] || { echo "make dist packs the last commit, so it needs a git checkout." >&2; exit 1; }
	@git diff --quiet HEAD || echo "Changes since the last commit are left out." >&2
	@git -c tar.umask=022 archive --format=tar.gz --prefix=$(RELEASE)/ HEAD > $(RELEASE).part.tar.gz
	@mv $(RELEASE).part.tar.gz $(RELEASE).tar.gz && echo "Wrote $(RELEASE).tar.gz."

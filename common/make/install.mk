# make install, make uninstall and make dist, for the top Makefile. docs/install.md describes them.

# The script gets these as they were typed: neither make nor the shell expands them.
unexport PREFIX DESTDIR
installer = $(foreach name,PREFIX DESTDIR,$(name)='$(subst ','\'',$(value $(name)))') common/make/install

# The script calls make, and so is given its jobs, but for `make -n`.
.PHONY: install uninstall dist
## install: installs the programs, the tools and a module file in PREFIX
install:
	$(if $(findstring n,$(firstword -$(MAKEFLAGS))),,+)@BUILD_COMMAND='$(call build)' $(installer) $(ASSIGNMENTS)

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

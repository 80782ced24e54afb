# make help. It shows the comments of the form `## TARGET: what it does`, each of which stands above its rule.

.PHONY: help
help:
	@printf '  %-22s %s\n' make 'builds $(or $(PROGRAM),the programs)'
	@awk '/^## [^:]+: / { at = index($$0, ": "); printf "  make %-17s %s\n", substr($$0, 4, at - 4), substr($$0, at + 2) }' \
	    $(filter-out %.d,$(MAKEFILE_LIST))
	@echo "Settings such as ARCH=80, NVCC=none and JOBS=1 are listed in $(if $(DIRECTORY),../)docs/install.md."

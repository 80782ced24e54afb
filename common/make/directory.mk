# The targets that every directory has. The Makefile that includes this sets, as it needs:
#   FLAGS      compiler flags that both nvcc and the host compiler take (-I, -isystem, -D)
#   LIBS       linker flags, likewise (-L, -l, -Xlinker)
#   MISSING    what the build needs and this machine lacks, by the names in scripts/setup
#   WHY_MISSING  a sentence that says where it was looked for
#   SOURCES    what the unit tests are linked with
#   ALIASES    further names of the program

.DEFAULT_GOAL := all
include ../common/make/toolchain.mk

DIRECTORY := $(shell basename "$$(pwd -P)")
HERE := ../$(DIRECTORY)
BIN := $(BUILD)/$(DIRECTORY)

include ../common/make/compile.mk
include ../common/make/test.mk
include ../common/make/checked.mk
include ../common/make/lint.mk
include ../common/make/help.mk

.PHONY: all clean missing
all:

## clean: removes what was built here
clean:
	rm -rf $(BIN) $(CLEAN)

missing:
	@echo $(MISSING)

# For common/make/install, which names the directory STAGE. The tools need which-gpu and the hand-in.
INSTALLED := $(PROGRAM) $(PROGRAMS)
.PHONY: install-programs stage
install-programs: $(INSTALLED:%=$(BIN)/%) $(BIN)/which-gpu handin
stage:
	cp -R $(foreach name,$(INSTALLED),$(BIN)/$(name) $(BIN)/$(name).cpu) $(BIN)/which-gpu "$${STAGE:?}"
	for name in $(ALIASES); do ln -s $(PROGRAM) "$$STAGE/$$name"; done
	printf '%s\n' $(INSTALLED) $(ALIASES) > "$$STAGE/commands"

# One goal is built on all cores, unless -j says otherwise. Those of `make sweep report` must take turns.
include ../common/make/jobs.mk
ifeq ($(MAKELEVEL)$(word 2,$(MAKECMDGOALS)),0)
  MAKEFLAGS += -j$(JOBS)
  # A make older than 4.3, such as RHEL 8's, only hands that on to the next one.
  ifneq ($(filter 4.0 4.1 4.2%,$(MAKE_VERSION)),)
    .DEFAULT_GOAL := all-in-parallel
  endif
endif
all-in-parallel: FORCE
	@$(MAKE) all

# `make -j clean all` would delete what it builds.
ifneq ($(filter clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

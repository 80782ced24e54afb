# `make help` lists the targets, and docs/install.md the variables.

MAKEFLAGS += --no-print-directory
SHELL := bash

include common/make/jobs.mk

having = $(patsubst %/$(1),%,$(sort $(wildcard */$(1))))
ASSIGNMENTS := $(filter-out common executor scripts,$(call having,Makefile))
BENCHED := $(filter $(call having,bench),$(ASSIGNMENTS))
TUNED := $(filter $(call having,tuned),$(ASSIGNMENTS))
DIRECTORIES := scripts $(ASSIGNMENTS) common executor

ifeq ($(origin SRC),command line)
  $(error SRC is for an assignment's directory, as in `make -C game-of-life submission SRC=DIR`)
endif

# Each directory is made from inside, so a relative path must not go there.
ifneq ($(COURSE_DATA),)
  override COURSE_DATA := $(shell realpath -m -- '$(subst ','\'',$(COURSE_DATA))')
  MAKEOVERRIDES := $(filter-out COURSE_DATA=%,$(MAKEOVERRIDES))
  export COURSE_DATA
endif

# $(call build,TARGET,DIRECTORIES) makes TARGET in all of them at once, and goes on past a failure.
build = $(MAKE) $(if $(findstring jobserver,$(MAKEFLAGS))$(filter -j1,$(MAKEFLAGS)),,-j$(JOBS)) -k $(2:%=%/$(1))
each = +@for directory in $(2); do $(MAKE) -C $$directory $(1) || exit; done

# The goals of `make -j clean demo test` take turns, and each is parallel inside. Only one target of several
# directories is made side by side: two makes in one directory would write the same objects.
ifneq ($(findstring /,$(MAKECMDGOALS))$(words $(sort $(notdir $(MAKECMDGOALS)))),/1)
.NOTPARALLEL:
endif

missing = $$(for directory in $(DIRECTORIES); do $(MAKE) -s -C $$directory $(1); done)

# If a run fails and a library is missing, the last lines say how to get it.
run_each = common/testing/each-directory $(1) $(2) || { scripts/setup --advise $(call missing,missing); exit 1; }

# A failed installation is not the end: what does not need the package still runs.
define get
@command -v $(firstword $(CXX)) >/dev/null || scripts/setup compiler
+@scripts/setup $(call missing,$(1)) || true
endef

.PHONY: all demo test test-checked sanitize sanitize-host bench lint fuzz data clean FORCE
all:
	+@$(call build,all,$(ASSIGNMENTS))

## demo: gets what is missing, builds for this machine, and runs each program once against its reference
demo:
	$(call get,missing)
	+@$(call build,all,$(ASSIGNMENTS)) IF_POSSIBLE=1 FOR_DEMO=1 || true
	+@JOBS=1 $(call run_each,demo,$(ASSIGNMENTS))

## test: gets what is missing and runs all tests; COURSE_DATA=DIR adds the courses' own files
test:
	$(call get,missing-for-tests)
	+@$(call build,test-programs,$(DIRECTORIES)) IF_POSSIBLE=1 || true
	+@$(call run_each,test,$(DIRECTORIES))

## test-checked: runs the course's kernels and the tuned ones under `cuda-labs check`
test-checked:
	+@$(call build,checked-programs,$(TUNED)) || true
	+@$(call run_each,test-checked,$(TUNED))

## sanitize: runs the kernels under compute-sanitizer or, without a GPU, under ASan and UBSan
sanitize:
	+@$(MAKE) -C common ../build/$(or $(VARIANT),release)/common/which-gpu
	+@if build/$(or $(VARIANT),release)/common/which-gpu; then $(MAKE) sanitize-all; else $(MAKE) sanitize-host; fi
sanitize-host:
	+@$(MAKE) VARIANT=asan sanitize-all
# common/ has no kernel for compute-sanitizer to watch.
SANITIZED := $(ASSIGNMENTS) executor $(if $(filter asan,$(VARIANT)),common)
sanitize-all: FORCE
	+@$(call build,sanitize-programs,$(SANITIZED)) || true
	+@$(call run_each,sanitize-here,$(SANITIZED))

## bench: measures the tables of docs/performance.md, on a GPU
bench:
	+@$(call build,bench-programs,$(BENCHED)) >&2
	+@head=; for directory in $(BENCHED); do \
	    $(MAKE) -s -C $$directory bench BENCH_ARGUMENTS=$$head || exit; head=--no-head; done

## lint: runs the formatters, the linters and the type checker
lint:
	common/testing/lint
	+@$(call build,tidy,$(ASSIGNMENTS) common executor)

# For CI's other compilers: see common/make/test.mk.
test-syntax: FORCE
	+@$(call build,test-syntax,$(ASSIGNMENTS) common executor)

## fuzz: runs libFuzzer on the file readers, for FUZZ_SECONDS each
fuzz:
	$(call each,fuzz,$(call having,tests/fuzz))

## data: makes data/ and the references anew
data:
	$(call each,data,$(call having,reference))

## clean: removes all that was built
clean:
	$(call each,clean,$(ASSIGNMENTS))
	rm -rf build

include common/make/install.mk common/make/help.mk

# DIRECTORY/TARGET. What the directories share is built first, so that no two build it at once.
# IF_POSSIBLE passes over a directory that lacks a library: running it will say so.
lacks_something = [[ -n $$($(MAKE) -s -C $(1) missing) ]]
define directory_target
%/$(1): $(2) FORCE
	+@$(if $(IF_POSSIBLE),$$(call lacks_something,$$*) ||) $$(MAKE) -C $$* $(1)
endef
$(eval $(call directory_target,all,shared/all))
$(eval $(call directory_target,install-programs,shared/shared-install-objects))
$(eval $(call directory_target,test-programs,shared/shared-test-objects))
$(eval $(call directory_target,checked-programs,shared/shared-test-objects))
$(eval $(call directory_target,sanitize-programs,shared/shared-test-objects))
$(eval $(call directory_target,bench-programs,shared/shared-bench-objects))
$(eval $(call directory_target,test-syntax,shared/all))
$(eval $(call directory_target,tidy))
shared/all shared/shared-install-objects shared/shared-test-objects shared/shared-bench-objects: FORCE
	+@$(MAKE) -C common $(@F)

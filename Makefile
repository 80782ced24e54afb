# make demo      build everything, and run each program once against its reference
# make test      all tests, also on the GPU if there is one; COURSE_DATA=DIR adds the course's own files
# make           only build
# make sanitize  compute-sanitizer on a GPU, and otherwise ASan and UBSan on the host executor
# make bench     the table in docs/performance.md
# make lint      formatters, linters and the type checker
# make fuzz      libFuzzer on the file readers, for FUZZ_SECONDS each
# make data      remake data/ and the references
# make install   the programs, the tools and a module file, in PREFIX; `make uninstall` removes them
# make dist      a source archive of the last commit
#
# demo and test first get what is missing. docs/install.md lists the variables, such as ARCH.

MAKEFLAGS += --no-print-directory
SHELL := bash

# A login node has many cores, and as many users.
ifeq ($(JOBS),)
  JOBS := $(shell cores=$$(nproc); echo $$((cores < 16 ? cores : 16)))
endif
export JOBS

having = $(patsubst %/$(1),%,$(sort $(wildcard */$(1))))
ASSIGNMENTS := $(filter-out common scripts,$(call having,Makefile))
BENCHED := $(filter $(call having,bench),$(ASSIGNMENTS))
DIRECTORIES := scripts $(ASSIGNMENTS) common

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

# A failed installation is not the end: what does not need the package still runs.
define get
@command -v $(firstword $(CXX)) >/dev/null || scripts/setup compiler
+@scripts/setup $$(for directory in $(DIRECTORIES); do $(MAKE) -s -C $$directory $(1); done) || true
endef

.PHONY: all demo test sanitize sanitize-host bench lint fuzz data clean FORCE
all:
	+@$(call build,all,$(ASSIGNMENTS))

demo:
	$(call get,missing)
	+@$(call build,all,$(ASSIGNMENTS)) IF_POSSIBLE=1 || true
	+@JOBS=1 common/testing/each-directory demo $(ASSIGNMENTS)

test:
	$(call get,missing-for-tests)
	+@$(call build,test-programs,$(DIRECTORIES)) IF_POSSIBLE=1 || true
	+@common/testing/each-directory test $(DIRECTORIES)

sanitize:
	+@$(MAKE) -C common ../build/$(or $(VARIANT),release)/common/which-gpu
	+@if build/$(or $(VARIANT),release)/common/which-gpu; then $(MAKE) sanitize-all; else $(MAKE) sanitize-host; fi
sanitize-host:
	+@$(MAKE) VARIANT=asan sanitize-all
sanitize-all: FORCE
	+@$(call build,sanitize-programs,$(ASSIGNMENTS) common) || true
	+@common/testing/each-directory sanitize-here $(ASSIGNMENTS) common

bench:
	+@$(call build,bench-programs,$(BENCHED)) >&2
	+@head=; for directory in $(BENCHED); do \
	    $(MAKE) -s -C $$directory bench BENCH_ARGUMENTS=$$head || exit; head=--no-head; done

lint:
	common/testing/lint
	+@$(call build,tidy,$(ASSIGNMENTS) common)

# For CI's other compilers: see common/make/test.mk.
test-syntax: FORCE
	+@$(call build,test-syntax,$(ASSIGNMENTS) common)

fuzz:
	$(call each,fuzz,$(call having,tests/fuzz))

data:
	$(call each,data,$(call having,reference))

clean:
	$(call each,clean,$(ASSIGNMENTS))
	rm -rf build

include common/make/install.mk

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
$(eval $(call directory_target,sanitize-programs,shared/shared-test-objects))
$(eval $(call directory_target,bench-programs,shared/shared-bench-objects))
$(eval $(call directory_target,test-syntax,shared/all))
$(eval $(call directory_target,tidy))
shared/all shared/shared-install-objects shared/shared-test-objects shared/shared-bench-objects: FORCE
	+@$(MAKE) -C common $(@F)

# The shared code has tests of its own. Assignments build what they need of it by themselves.
include make/directory.mk

all: $(SIDES:%=$(BUILD)/common.%.a)

# What several directories link, built here first so that `make -j` at the top never builds it twice at once.
.PHONY: shared-install-objects shared-test-objects shared-bench-objects
shared-bench-objects: all $(if $(HAVE_NVCC),$(call objects,$(wildcard $(HERE)/bench/*.c*),gpu))
shared-install-objects: all $(call objects,../common/testing/which_gpu.cpp)
shared-test-objects: shared-install-objects $(if $(HAVE_GTEST),$(call objects,../common/testing/unit_main.cpp))
test-programs: shared-test-objects

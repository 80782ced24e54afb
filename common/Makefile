# The shared code has tests of its own. Assignments build what they need of it by themselves.
include make/directory.mk

all: $(SIDES:%=$(BUILD)/common.%.a)

# What several directories link, built here first so that `make -j` at the top never builds it twice at once.
.PHONY: shared-test-objects
shared-test-objects: all $(call objects,../common/testing/unit_main.cpp ../common/testing/which_gpu.cpp)
test-programs: shared-test-objects

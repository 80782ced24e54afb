# The targets that every directory has. The Makefile that includes this sets, as it needs:
#   FLAGS      compiler flags that both nvcc and the host compiler take (-I, -isystem, -D)
#   LIBS       linker flags, likewise (-L, -l, -Xlinker)
#   MISSING    what the build needs and this machine lacks, by the names in scripts/setup
#   SOURCES    what the unit tests are linked with

.DEFAULT_GOAL := all
include ../common/make/toolchain.mk

DIRECTORY := $(shell basename "$$(pwd -P)")
HERE := ../$(DIRECTORY)
BIN := $(BUILD)/$(DIRECTORY)

include ../common/make/compile.mk
include ../common/make/test.mk
include ../common/make/lint.mk

.PHONY: all clean missing
all:

clean:
	rm -rf $(BIN) $(CLEAN)

missing:
	@echo $(MISSING)

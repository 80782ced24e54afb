PROGRAM := game-of-life
SOURCE_FOLDERS := patterns
FUZZ_SOURCES := $(wildcard patterns/*.cpp)
SANITIZE_TESTS := Life.SmallOddBoardOnEveryKernel
include ../common/make/assignment.mk

# The assignment's text runs ./life, and its Makefile builds game-of-life.
all: life
life: game-of-life
	$(Q)ln -sf $< $@
CLEAN += life

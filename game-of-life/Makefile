PROGRAM := game-of-life
FUZZ_SOURCES := board.cpp
SANITIZE_TESTS := Life.SmallOddBoardOnEveryKernel
include ../common/make/assignment.mk

# The assignment's text runs ./life, and its Makefile builds game-of-life.
all: life
life: game-of-life
	$(Q)ln -sf $< $@
CLEAN += life

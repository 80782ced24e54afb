PROGRAM := game-of-life
SOURCE_FOLDERS := program/patterns
FUZZ_SOURCES := $(wildcard program/patterns/*.cpp)
SANITIZE_TESTS := Life.Small*
# The assignment's text runs ./life, and its Makefile builds game-of-life.
ALIASES := life
include ../common/make/assignment.mk

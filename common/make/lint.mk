# make tidy: clang-tidy on this directory. It reads a .cu file through its host compilation.

CLANG_TIDY ?= clang-tidy
TIDY_SOURCES := $(patsubst ./%,$(HERE)/%,$(shell find . -name '*.cpp' -o -name '*.cu'))
# Only nvcc and nvcc-cpu can build the programs of the executor's differential suite, and its cases for Thrust.
TIDY_SOURCES := $(filter-out ../executor/tests/agree/% ../executor/tests/watched/libraries.cu,$(TIDY_SOURCES))
# The analyser gives each function a ninth of its default budget, to keep CI short.
TIDY_FLAGS = -std=c++17 -I.. $(WARNINGS) $(FILE_FLAGS) -Xclang -analyzer-config -Xclang max-nodes=25000
CUDA_INCLUDE = $(cuda_top)/include

# The analyser takes half a minute on GoogleTest's macros.
$(BIN)/tests/%.tidy: private TIDY_CHECKS := --checks=-clang-analyzer-*
# These cases make on purpose, or write as students do, what the compiler warns of.
$(BIN)/tests/watched/locals.cu.tidy: private FILE_FLAGS += -Wno-uninitialized -Wno-unused -Wno-shadow
$(BIN)/tests/watched/locks.cu.tidy: private FILE_FLAGS += -Wno-sign-compare
$(BIN)/bench/%.tidy: private FILE_FLAGS += -isystem $(CUDA_INCLUDE)
$(BUILD)/executor/%.tidy $(BIN)/handin/%.tidy $(BIN)/tests/%.tidy: private FILE_FLAGS += $(EXECUTOR_FLAGS)

$(BUILD)/%.cpp.tidy: ../%.cpp FORCE
	$(call say,TIDY,$<)
	$(Q)$(CLANG_TIDY) --quiet $(TIDY_CHECKS) $< -- $(TIDY_FLAGS) -fno-caret-diagnostics

$(BUILD)/%.cu.tidy: $(BUILD)/%.cu.cpp FORCE
	$(call say,TIDY,$*.cu)
	$(Q)$(CLANG_TIDY) --quiet $(TIDY_CHECKS) $< -- $(EXECUTOR_FLAGS) -include cuda_runtime.h -iquote ../$(*D) $(TIDY_FLAGS) -fno-caret-diagnostics

.PHONY: tidy
tidy: $(TIDY_SOURCES:../%=$(BUILD)/%.tidy)

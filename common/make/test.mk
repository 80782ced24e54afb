# make test, make sanitize and make fuzz.
#   tests/*_test.cpp, *_test.cu   GoogleTest: on the host executor, and on the GPU if there is one
#   tests/test_*.py               unittest: the command lines
#   tests/fuzz/*_fuzz.cpp         libFuzzer, linked with common/ and FUZZ_SOURCES
#   SANITIZE_TESTS                a GoogleTest filter that reaches every kernel, for compute-sanitizer

UNIT_SOURCES := $(wildcard $(HERE)/tests/*_test.cpp $(HERE)/tests/*_test.cu)
SANITIZE_TESTS ?= *
FUZZ_SECONDS ?= 60

ifneq ($(filter test sanitize% test-programs shared-test-objects missing-for-tests,$(MAKECMDGOALS)),)
  HAVE_GTEST := $(shell $(CXX) $(CXX_FLAGS) -include gtest/gtest.h -x c++ -E /dev/null >/dev/null 2>&1 && echo yes)
endif

$(eval $(call executable,unit-tests,$(UNIT_SOURCES) $(SOURCES) ../common/testing/unit_main.cpp))
$(eval $(call executable,which-gpu,../common/testing/which_gpu.cpp))
$(BIN)/unit-tests $(BIN)/unit-tests.cpu: private MORE_LIBS := -lgtest
# GoogleTest's macros are slow to optimise, and tests gain little from it; those of common/ and executor/ gain nothing.
$(call objects,$(UNIT_SOURCES),cpu): private FILE_FLAGS += $(if $(filter -O0,$(CXX_FLAGS))$(filter common executor,$(DIRECTORY)),-O0,-O1)
$(call objects,$(filter %.cu,$(UNIT_SOURCES)),gpu): private FILE_FLAGS += -Xcompiler -O1

# What common/testing/run-tests and the tests themselves are told.
TEST_ENVIRONMENT = CUDA_LABS_BIN=$(BIN) PROGRAM=$(PROGRAM) ENGINES='$(ENGINES)' HAVE_GTEST=$(HAVE_GTEST) \
    NVCC=$(NVCC) CXX='$(CXX)' WERROR=$(WERROR) SANITIZE_TESTS='$(SANITIZE_TESTS)' \
    HANDIN_MAKE_FLAGS=$(call quote,$(HANDIN_MAKE_FLAGS))

.PHONY: test test-programs missing-for-tests sanitize sanitize-host sanitize-programs sanitize-here fuzz
sanitize-programs: $(BIN)/which-gpu $(if $(and $(HAVE_GTEST),$(UNIT_SOURCES)),$(BIN)/unit-tests)
test-programs: sanitize-programs

## test: runs this directory's tests, also on the GPU if there is one
test: test-programs
	@$(TEST_ENVIRONMENT) ../common/testing/run-tests

# Whether these compilers take the unit tests, in a fraction of the time that building them does.
.PHONY: test-syntax
test-syntax: $(call objects,$(filter %.cu,$(UNIT_SOURCES)),$(firstword $(SIDES)))
	$(Q)for file in $(filter %.cpp,$(UNIT_SOURCES)); do \
	    $(CXX) $(USE_PRECOMPILED) $(CXX_FLAGS) $(FLAGS) -fsyntax-only $$file || exit; done

missing-for-tests:
	@echo $(MISSING) $(if $(HAVE_GTEST),,gtest) $(MISSING_FOR_TESTS) $$(command -v $(or $(PYTHON),python3) >/dev/null || echo python)

## sanitize: runs the kernels under compute-sanitizer or, without a GPU, under ASan and UBSan
sanitize: $(BIN)/which-gpu
	@if $(BIN)/which-gpu >/dev/null 2>&1; then $(MAKE) sanitize-here; else $(MAKE) sanitize-host; fi
sanitize-host:
	@$(MAKE) VARIANT=asan sanitize-here
sanitize-here: sanitize-programs
	@$(TEST_ENVIRONMENT) ../common/testing/run-sanitizers $(SANITIZE_PROGRAMS)

FUZZERS := $(patsubst ../%.cpp,$(BUILD)/%,$(wildcard $(HERE)/tests/fuzz/*_fuzz.cpp))
$(FUZZERS): $(BUILD)/%: ../%.cpp $(FUZZ_SOURCES:%=$(HERE)/%) $(wildcard ../common/base/* ../common/files/* program/*.h)
	$(call say,FUZZ,$<)
	@mkdir -p $@.corpus
	$(Q)clang++ -std=c++17 -I.. -O1 -g -pthread -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	    $(filter %.cpp,$^) -o $@

fuzz: $(FUZZERS)
	@for fuzzer in $^; do \
	    words=tests/fuzz/$${fuzzer##*/}.dict; [[ -f $$words ]] || words=; \
	    $$fuzzer $$fuzzer.corpus $${words:+-dict=$$words} -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
	        -close_fd_mask=2 -artifact_prefix=$$fuzzer- || exit; \
	done

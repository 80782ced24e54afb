# make test-checked: the unit tests of SANITIZE_TESTS, which reach every kernel, under `cuda-labs check`.
# It leaves out nvcc's count of registers, which would compile each kernel once more.
.PHONY: test-checked checked-programs
checked-programs: $(BIN)/unit-tests.checked
test-checked: checked-programs
	@source ../common/testing/tally.sh; export GTEST_FILTER='$(SANITIZE_TESTS)' CUDA_LABS_DEVICE=cpu NVCC=none; \
	    step "the kernels under check" $(BIN)/unit-tests.checked; finish

CHECKED_SOURCES := $(UNIT_SOURCES) $(SOURCES) ../common/testing/unit_main.cpp
nvcc_check = CXX='$(CXX)' ../scripts/nvcc-cpu --check
$(BIN)/checked/%.o: ../%.cu $(BUILD)/cxx.flags $(wildcard ../executor/compile/*)
	$(call say,CHECK,$<)
	@mkdir -p $(@D)
	$(Q)$(nvcc_check) -U__CUDA_ARCH__ -I.. $(FILE_FLAGS) -MMD -MP -c $< -o $@
$(BIN)/unit-tests.checked: $(patsubst ../%.cu,$(BIN)/checked/%.o,$(filter %.cu,$(CHECKED_SOURCES))) \
        $(call objects,$(filter %.cpp,$(CHECKED_SOURCES)) $(COMMON_SOURCES),cpu) \
        $(wildcard ../executor/*/*.cpp ../executor/*/*.h)
	$(call say,LINK,$@)
	$(Q)$(link_cpu) $(filter %.o,$^) -L"$$($(nvcc_check) --cuda-root)/lib64" -lcudart $(LIBS) -lgtest $(CXX_RUNTIME) -o $@


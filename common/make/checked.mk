# The unit tests again, with their CUDA code built for `cuda-labs check`.
CHECKED_SOURCES := $(UNIT_SOURCES) $(SOURCES) ../common/testing/unit_main.cpp
nvcc_check = CXX='$(CXX)' ../scripts/nvcc-cpu --check
$(BIN)/checked/%.o: ../%.cu $(BUILD)/cxx.flags $(wildcard ../common/host/compile/*)
	$(call say,CHECK,$<)
	@mkdir -p $(@D)
	$(Q)$(nvcc_check) -I.. $(FILE_FLAGS) -MMD -MP -c $< -o $@
$(BIN)/unit-tests.checked: $(patsubst ../%.cu,$(BIN)/checked/%.o,$(filter %.cu,$(CHECKED_SOURCES))) \
        $(call objects,$(filter %.cpp,$(CHECKED_SOURCES)) $(COMMON_SOURCES),cpu) \
        $(wildcard ../common/host/runtime/* ../common/host/watch/*)
	$(call say,LINK,$@)
	$(Q)$(link_cpu) $(filter %.o,$^) -L"$$($(nvcc_check) --cuda-root)/lib64" -lcudart $(LIBS) -lgtest $(CXX_RUNTIME) -o $@


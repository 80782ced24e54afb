# From sources to executables. NAME.cpp is compiled once. NAME.cu is compiled twice: by nvcc into NAME.gpu.o,
# and by the host compiler, for the host executor, into NAME.cpu.o.

# $(call objects,SOURCES,SIDE), where SIDE is gpu or cpu.
objects = $(patsubst ../%.cpp,$(BUILD)/%.o,$(patsubst ../%.cu,$(BUILD)/%.$(2).o,$(1)))

# $(call stamp,TEXT) is a recipe that touches its target only when TEXT has changed.
stamp = @mkdir -p $(@D); printf '%s\n' $(call quote,$(1)) | cmp -s - $@ || printf '%s\n' $(call quote,$(1)) > $@

cxx_version := $(shell $(CXX) -dumpfullversion -dumpversion 2>/dev/null)
$(BUILD)/cxx.flags: FORCE
	@if [[ '$(cxx_version)' =~ ^([0-8](\.|$$)|$$) ]]; then \
	    echo "$(CXX) $(if $(cxx_version),is version $(cxx_version),does not run), and the build needs GCC 9 or clang 9, or later."; \
	    ../scripts/setup --advise compiler; exit 1; fi >&2
	$(call stamp,$(CXX) $(cxx_version) $(CXX_FLAGS) $(EXECUTOR_FLAGS))
$(BUILD)/nvcc.flags: FORCE
	$(call stamp,$(shell command -v $(NVCC)) $(offered) $(NVCC_FLAGS) $(ARCHS))
	@$(if $(DEMO_CARD),,touch $(BUILD)/plain)
$(BIN)/own.flags: FORCE
	$(call stamp,$(FLAGS))
$(BIN)/link.flags: FORCE
	$(call stamp,$(NVCC) $(LIBS) $(LDFLAGS) $(SOURCES))

# Everything that is compiled or linked depends on one of those, so nothing is tried while a library is missing.
ifneq ($(strip $(MISSING)),)
$(BUILD)/cxx.flags $(BUILD)/nvcc.flags $(BIN)/own.flags $(BIN)/link.flags: say-what-is-missing
say-what-is-missing: FORCE
	@{ echo $(call quote,$(WHY_MISSING)); ../scripts/setup --advise $(MISSING); exit 1; } >&2
endif

$(BUILD)/nvcc.works: $(BUILD)/nvcc.flags
	$(Q)said=$$($(NVCC) $(NVCC_FLAGS) -x cu -E /dev/null -o $@ 2>&1) || { \
	    newest=$$(sed -n '/later than [0-9]/ { s/.*later than \([0-9]*\).*/\1/p; q; }' <<<"$$said"); \
	    echo "$$said"$$'\n'"$(NVCC) does not work with $(CXX). If that is too new for it, name an older one" \
	         "(make CXX=g++-$${newest:-11}) or load one (module avail gcc). NVCC=none builds for the CPU alone."; \
	    exit 1; } >&2

# GCC takes the first of the two that suits a file's flags: the precompiled header, or else its source.
ifeq ($(findstring clang,$(CXX)),)
  PRECOMPILED := $(BUILD)/precompiled.h.gch
  USE_PRECOMPILED := -iquote $(BUILD) -iquote ../common/make -include precompiled.h
endif
$(BUILD)/precompiled.h.gch: ../common/make/precompiled.h $(BUILD)/cxx.flags
	$(call say,CXX,$<)
	$(Q)$(CXX) $(CXX_FLAGS) -x c++-header $< -o $@

$(BUILD)/%.o: ../%.cpp $(BUILD)/cxx.flags $(PRECOMPILED)
	$(call say,CXX,$<)
	@mkdir -p $(@D)
	$(Q)$(CXX) $(USE_PRECOMPILED) $(FIRST_FLAGS) $(CXX_FLAGS) $(FILE_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/%.gpu.o: ../%.cu $(BUILD)/nvcc.works
	$(call say,NVCC,$<)
	@mkdir -p $(@D)
	$(Q)$(NVCC) $(NVCC_FLAGS) $(shell ../common/make/nvcc-targets '$(CXX)' $< $(or $(FILE_ARCHS),$(ARCHS))) \
	    $(FILE_FLAGS) -MMD -MP -MF $(@:.o=.d) -c $< -o $@

$(BUILD)/%.cu.cpp: ../%.cu ../executor/compile/rewrite $(wildcard ../executor/compile/*.awk)
	@mkdir -p $(@D)
	$(Q)../executor/compile/rewrite $< > $@

$(BUILD)/%.cpu.o: $(BUILD)/%.cu.cpp $(BUILD)/cxx.flags $(PRECOMPILED)
	$(call say,HOST,$*.cu)
	$(Q)$(CXX) $(USE_PRECOMPILED) $(EXECUTOR_HEADERS) $(CXX_FLAGS) $(EXECUTOR_FLAGS) \
	    -include cuda_runtime.h -iquote ../$(*D) $(FILE_FLAGS) -MMD -MP -c $< -o $@

# common/ as one archive for each side.
COMMON_SOURCES := $(wildcard $(foreach part,base cli device files run,../common/$(part)/*.cpp ../common/$(part)/*.cu))
EXECUTOR_SOURCES := $(wildcard ../executor/runtime/*.cpp)

$(BUILD)/common.gpu.a: $(call objects,$(COMMON_SOURCES),gpu)
$(BUILD)/common.cpu.a: $(call objects,$(COMMON_SOURCES) $(EXECUTOR_SOURCES),cpu)
$(BUILD)/common.gpu.a $(BUILD)/common.cpu.a:
	$(Q)rm -f $@ && $(AR) qcs $@ $^

# The executor's headers come first, since conda and some modules put CUDA's own into CPPFLAGS.
$(BUILD)/executor/runtime/%: private FIRST_FLAGS := $(EXECUTOR_HEADERS)
$(BUILD)/executor/runtime/%: private FILE_FLAGS += $(EXECUTOR_FLAGS) -DCUDA_HOST_RUNTIME
$(BUILD)/common/cli/program.%: private FILE_FLAGS += -DCUDA_LABS_VERSION='"$(VERSION)"'
$(BUILD)/common/cli/program.o: ../VERSION
$(BUILD)/common/device/device.%: private FILE_FLAGS += -DBUILT_FOR='"$(ARCHS:%=sm_%)"'
$(BIN)/%: private FILE_FLAGS += $(FLAGS)
# With sanitizers, optimising doubles the time of a build, and these files do little of the tests' work.
ifeq ($(VARIANT),asan)
$(foreach part,cli files run,$(BUILD)/common/$(part)/%.o) $(BIN)/program/%.o: private FILE_FLAGS += -O0
endif

# nvcc links the GPU side, because it knows where its runtime is.
link_gpu = $(NVCC) $(NVCC_HOST) --no-device-link -Wno-deprecated-gpu-targets -Xcompiler -pthread \
    $(foreach flag,$(LDFLAGS),$(if $(filter -Wl%,$(flag)),-Xlinker $(subst -Wl$(comma),,$(flag)),$(flag)))
link_cpu = $(CXX) -pthread $(SANITIZERS) $(LDFLAGS)

define link
$(call say,LINK,$@)
@mkdir -p $(@D)
$(Q)$(link_$(1)) $(filter %.o,$^) $(BUILD)/common.$(1).a $(LIBS) $(MORE_LIBS) $(CXX_RUNTIME) -o $@
endef

# On a GPU the demo makes no NAME.cpu, and leaves none that may be out of date.
host_build = $(if $(filter cpu,$(SIDES)),$(1).cpu)
say_if_no_nvcc = $(if $(HAVE_NVCC)$(filter cpu,$(DEMO_CARD)),true,echo "No nvcc: $(1) runs its kernels on the CPU.")

# $(eval $(call executable,NAME,SOURCES)) gives rules for $(BIN)/NAME and $(BIN)/NAME.cpu. SOURCES may also
# name objects. Without nvcc, NAME is the host build too.
define executable
$(BIN)/$(1).cpu: $(call objects,$(2),cpu) $(BUILD)/common.cpu.a $(BIN)/link.flags
	$$(call link,cpu)
ifneq ($(HAVE_NVCC),)
$(BIN)/$(1): $(call objects,$(2),gpu) $(BUILD)/common.gpu.a $(BIN)/link.flags | $(call host_build,$(BIN)/$(1))
	$$(call link,gpu)
else
$(BIN)/$(1): $(BIN)/$(1).cpu
	$(Q)cp -f $$< $$@
endif
$(filter $(BIN)/%,$(foreach side,gpu cpu,$(call objects,$(2),$(side)))): $(BIN)/own.flags
endef

# $(eval $(call program,NAME,SOURCES)) also puts the two into the current directory.
define program
$(call executable,$(1),$(2))
$(1): $(BIN)/$(1) $(call host_build,$(1)) FORCE
	$(Q)cmp -s $$< $$@ || { cp -f $$< $$@ && $(call say_if_no_nvcc,$(1)); }
	$(Q)$(if $(call host_build,$(1)),,rm -f $(1).cpu)
$(1).cpu: $(BIN)/$(1).cpu FORCE
	$(Q)cmp -s $$< $$@ || cp -f $$< $$@
CLEAN += $(1) $(1).cpu
endef

.PHONY: FORCE
.DELETE_ON_ERROR:
.PRECIOUS: $(BUILD)/%.cu.cpp

-include $(shell find $(BUILD)/common $(BUILD)/executor $(BIN) -name '*.d' 2>/dev/null)

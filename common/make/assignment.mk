# The rules of an assignment. Its Makefile sets these, and those of directory.mk, and then includes this file:
#   PROGRAM          the executable
#   KERNEL_FILE      the assignment's .cu file, if it is not PROGRAM.cu
#   ENGINES          those that the reference cases run on, besides the rungs of ladder/
#   HANDIN_DRIVER    a file name, if handin/main.cpp ships beside the .cu file and not inside it
#   HANDIN_GENCODE   the architecture flags in the hand-in's Makefile
#   HANDIN_MAKE_FLAGS  variables that this machine needs to build the hand-in
#   BENCH_LIBS       libraries of the benchmark's peers
#   FOR_SM_90A       .cu files that use the instructions of sm_90a; they see BUILT_FOR_SM_90A where they may
#   SOURCE_FOLDERS   folders of sources, besides program/ and tuned/
# Every .cpp and .cu file in those and in the directory itself is part of the program.

KERNEL_FILE ?= $(PROGRAM).cu
ENGINES ?= course tuned serial
HANDIN_GENCODE ?= $$(foreach n,$$(ARCHS),-gencode arch=compute_$$n,code=sm_$$n -gencode arch=compute_$$n,code=compute_$$n)
# The rung ladder/2-bits.cu is the engine `bits`.
RUNG_FILES := $(sort $(wildcard ladder/[0-9]-*.cu))
ENGINES += $(foreach file,$(RUNG_FILES),$(word 2,$(subst -, ,$(basename $(file)))))
own_files = $(wildcard $(foreach folder,. program tuned $(SOURCE_FOLDERS),$(folder)/*.cpp $(folder)/*.cu)) $(RUNG_FILES)
SOURCES = $(addprefix $(HERE)/,$(filter-out driver.cpp,$(own_files:./%=%)))

include ../common/make/directory.mk

$(eval $(call program,$(PROGRAM),$(HERE)/driver.cpp $(SOURCES)))
$(BIN)/$(KERNEL_FILE:.cu=.cpu.o): private FILE_FLAGS += $(COURSE_KERNEL_FLAGS)
# That target came with CUDA 12.
ifneq ($(and $(FOR_SM_90A),$(filter 90,$(ARCHS)),$(shell $(NVCC) --help 2>/dev/null | grep -m1 sm_90a)),)
$(FOR_SM_90A:%.cu=$(BIN)/%.gpu.o): FILE_ARCHS = $(ARCHS:90=90a)
$(FOR_SM_90A:%.cu=$(BIN)/%.gpu.o): private FILE_FLAGS += -DBUILT_FOR_SM_90A
endif
all: $(PROGRAM) $(ALIASES)
$(ALIASES): $(PROGRAM)
	$(Q)ln -sf $< $@
CLEAN += $(ALIASES)
test-programs: $(BIN)/$(PROGRAM) handin

.PHONY: demo data handin bench
## demo: runs the first reference case, and compares the result
demo: all
	@../scripts/run-cases --first ./$(PROGRAM)

data:
	$(or $(PYTHON),python3) reference/make_reference.py

## ladder: checks and compares the engines from the course's kernel to the tuned one
.PHONY: ladder
ladder: $(BIN)/$(PROGRAM)
	@$(tool) $(call option,device,DEVICE) --built=$(BIN)

# The hand-in's sources and Makefile.
HANDIN := $(BIN)/handin
## handin: writes the files that the course takes into ../build/
handin: $(addprefix $(HANDIN)/,$(KERNEL_FILE) $(HANDIN_DRIVER) Makefile)

# $(call generate,COMMAND) replaces the target in one step, since a test or a job may be copying it.
generate = $(Q)mkdir -p $(@D) && $(1) > $(@D).$$$$ && mv -f $(@D).$$$$ $@
$(HANDIN)/$(KERNEL_FILE): FORCE
	$(call generate,../common/make/join $(KERNEL_FILE) $(if $(HANDIN_DRIVER),,handin/main.cpp))
$(HANDIN_DRIVER:%=$(HANDIN)/%): FORCE
	$(call generate,../common/make/join handin/main.cpp)
$(HANDIN)/Makefile: $(or $(wildcard handin/Makefile.in),../common/make/handin.mk) FORCE
	$(call generate,sed -e '/^CUDA = /r ../common/make/handin-cards.mk' \
	    -e 's/@PROGRAM@/$(PROGRAM)/; s/@SOURCE@/$(KERNEL_FILE)/; s/@GENCODE@/$(HANDIN_GENCODE)/' $<)

# bench/*.cpp may use CUDA's libraries directly, so nvcc compiles them, and there is no host build.
BENCH_SOURCES := $(wildcard $(HERE)/bench/*.cpp $(HERE)/bench/*.cu ../common/bench/*.cpp ../common/bench/*.cu)
$(BIN)/bench/%.o: $(HERE)/bench/%.cpp $(BUILD)/nvcc.works $(BIN)/own.flags
	$(call say,NVCC,$<)
	@mkdir -p $(@D)
	$(Q)$(NVCC) $(NVCC_FLAGS) $(FILE_FLAGS) -MMD -MP -MF $(@:.o=.d) -c $< -o $@
$(BIN)/benchmark: private MORE_LIBS = $(call link_from,$(wildcard $(cuda_top)/lib64 $(cuda_top)/lib)) $(BENCH_LIBS)
$(BIN)/benchmark: $(call objects,$(BENCH_SOURCES) $(SOURCES),gpu) $(BUILD)/common.gpu.a $(BIN)/link.flags
	$(call link,gpu)

.PHONY: bench-programs
ifneq ($(HAVE_NVCC),)
bench-programs: $(BIN)/benchmark $(BIN)/$(PROGRAM)
else
bench-programs:
	@echo "make bench needs nvcc and a GPU: times on the host executor say nothing about a kernel." >&2; exit 1
endif
## bench: times the engines and their peers, on a GPU
bench: bench-programs
	@CUDA_LABS_BIN=$(BIN) $(BIN)/benchmark $(BENCH_ARGUMENTS)

-include ../common/make/student.mk ../common/make/starter.mk

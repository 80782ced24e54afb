PROGRAMS := $(basename $(sort $(wildcard *.cu)))
SANITIZE_PROGRAMS := $(PROGRAMS)
include ../common/make/directory.mk

$(foreach name,$(PROGRAMS),$(eval $(call program,$(name),$(HERE)/$(name).cu $(HERE)/start.cpp)))
$(BIN)/%.gpu.o $(BIN)/%.cpu.o: private FILE_FLAGS += -Dmain=exercise_main

all: $(PROGRAMS)
sanitize-programs: $(PROGRAMS:%=$(BIN)/%)

.PHONY: demo $(PROGRAMS:%=test-%)
## demo: runs the four programs, each of which checks itself
demo: $(PROGRAMS)
	@for name in $^; do echo ./$$name && ./$$name || exit; done
test: demo

## test-1-vec_init: builds and runs that one, and likewise for the others; SRC=DIR takes your own
TAKES_SRC := $(PROGRAMS:%=test-%)
include ../common/make/student.mk
ifeq ($(source),)
$(PROGRAMS:%=test-%): test-%: %
	./$<
else
$(PROGRAMS:%=test-%): test-%:
	@mkdir -p $(BIN)/own
	@folder=$(call quote,$(source)); NVCC=$(NVCC) ../common/starter/nvcc-both -O2 $(call gencode,$(ARCHS)) \
	    "$${folder/#\~/$$HOME}/$*.cu" -o $(BIN)/own/$*
	$(BIN)/own/$*
endif

# The grader's control, and what `make starter` blanks.
.PHONY: handin
handin:
	$(Q)rm -rf $(BIN)/handin && mkdir -p $(BIN)/handin && cp $(PROGRAMS:%=%.cu) $(BIN)/handin
include ../common/make/starter.mk

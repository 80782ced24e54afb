PROGRAMS := $(basename $(sort $(wildcard *.cu)))
SANITIZE_PROGRAMS := $(PROGRAMS)
include ../common/make/directory.mk

$(foreach name,$(PROGRAMS),$(eval $(call program,$(name),$(HERE)/$(name).cu $(HERE)/start.cpp)))
$(BIN)/%.gpu.o $(BIN)/%.cpu.o: private FILE_FLAGS += -Dmain=exercise_main

all: $(PROGRAMS)
sanitize-programs: $(PROGRAMS:%=$(BIN)/%)

.PHONY: demo $(PROGRAMS:%=test-%)
demo test: $(PROGRAMS:%=test-%)
$(PROGRAMS:%=test-%): test-%: %
	./$<

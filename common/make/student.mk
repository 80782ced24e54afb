# A student's targets, in the project and in a starter. docs/students.md describes them and their settings.

SHELL := bash
TOOLS ?= ..
ASSIGNMENT ?= .
quote = '$(subst ','\'',$(1))'
# These hold users' text. To export them, make would expand it.
unexport NAME TEAM PROFESSOR SRC DATA RESULTS

# The first Python that can draw, unless PYTHON names one.
can_draw := import sys, importlib.util as u; sys.exit(sys.version_info < (3, 9) or not u.find_spec("matplotlib"))
drawing_python = $(shell for python in python3 /usr/bin/python3; do \
    $$python -c '$(can_draw)' 2>/dev/null && echo $$python && break; done)
tool = $(or $(PYTHON),$(drawing_python),python3) $(TOOLS)/scripts/cuda-labs $(@:profile=traffic) $(ASSIGNMENT)

# A student's own Makefile may have a variable SRC too.
source = $(or $(if $(filter file,$(origin SRC)),,$(value SRC)),$(DEFAULT_SRC))
# $(call option,name,VARIABLE) hands a setting on as it was typed: neither make nor the shell expands it.
option = $(if $(value $(2)),--$(1)=$(call quote,$(value $(2))))
folder_options = --src=$(call quote,$(source)) $(call option,results,RESULTS)
machine_options = $(call option,device,DEVICE) $(call option,data,DATA) $(BIN:%=--built=%)
# Some systems keep the computer's name in the environment as NAME.
author_options = $(if $(filter command line,$(origin NAME)),$(call option,name,NAME)) \
    $(call option,team,TEAM) $(call option,professor,PROFESSOR)
switch = $(if $(filter-out 0 no,$(value $(2))),--$(1))

# A target that passed over SRC would seem to have tried the student's code.
TAKES_SRC += review trace debug profile $(if $(PROGRAM),run sweep report submission)
ifeq ($(origin SRC)$(if $(value SRC),,empty),command line)
  $(foreach goal,$(filter-out help $(TAKES_SRC),$(or $(MAKECMDGOALS),all)), \
      $(error `make $(goal)` does not use your code in SRC. These targets do: $(strip $(TAKES_SRC))))
endif

.PHONY: doctor
## doctor: says what this machine has and lacks
doctor:
	@$(or $(PYTHON),$(drawing_python),python3) $(TOOLS)/scripts/cuda-labs doctor

.PHONY: review run trace debug profile sweep report submission student-programs
## review: says what is wrong with your own code in SRC=DIR, and at which line
review:
	@$(tool) $(folder_options) $(machine_options)

## trace: says which thread wrote ELEMENT='out[300]', and what it read; or give BLOCK=X,Y and THREAD=X,Y
## debug: stops gdb at your first error, or AT=FILE:LINE in BLOCK=X,Y and THREAD=X,Y
## run: builds the hand-in as the grader would, and runs it on the CPU with ARGS='...'
include $(TOOLS)/common/make/follow.mk
ifeq ($(PROGRAM),)
run:
	$(error say which, as in `make test-$(firstword $(PROGRAMS))`)
trace debug:
	$(if $(filter $(PROGRAMS),$(EXERCISE)),,$(error say which, as in `make $@ EXERCISE=$(firstword $(PROGRAMS))`))
	@folder=$(call quote,$(or $(source),.)); $(or $(PYTHON),python3) $(TOOLS)/scripts/cuda-labs $@ \
	    $(if $(filter trace,$@),$(if $(ELEMENT),,--block=0 --thread=0)) $(follow_options) "$${folder/#\~/$$HOME}/$(EXERCISE).cu"
else
run trace debug:
	@$(or $(PYTHON),python3) $(TOOLS)/scripts/cuda-labs follow $@ $(ASSIGNMENT) $(folder_options) $(follow_options)
endif

## profile: says why the kernels are slow, from a small input and with no GPU; SRC=DIR takes your own code
ifeq ($(PROGRAM),)
profile:
	@folder=$(call quote,$(or $(source),.)); status=0; for name in $(PROGRAMS); do echo "== $$name"; \
	    $(or $(PYTHON),python3) $(TOOLS)/scripts/cuda-labs profile --grid-from tools $(if $(CARD),--card $(call quote,$(CARD))) \
	    "$${folder/#\~/$$HOME}/$$name.cu" || status=$$?; done; exit $$status
else
profile:
	@$(tool) $(folder_options) $(call option,block,BLOCK) $(call option,card,CARD)

student-programs: $(BIN)/$(PROGRAM) $(BIN)/which-gpu handin
# A student's own code needs nothing of ours to be built.
ifeq ($(DEFAULT_SRC)$(if $(source),$(shell test $(call quote,$(source)) -ef . || echo elsewhere)),)
sweep submission: student-programs
endif

## sweep: times each launch shape for the report; SRC=DIR times your own code
sweep:
	@$(tool) $(folder_options) $(machine_options) $(call option,repeats,REPEATS) $(call switch,quick,QUICK) \
	    $(call switch,times-only,TIMES_ONLY)

## report: makes the PDF from the sweep and report.md; it needs NAME=Last-First
report:
	@$(tool) $(folder_options) $(author_options)

## submission: writes the archive to hand in, once it has passed; it needs NAME=Last-First
submission:
	@$(tool) $(folder_options) $(machine_options) $(author_options) $(call switch,anyway,ANYWAY)
endif

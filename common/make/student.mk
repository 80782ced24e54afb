# make sweep, make report and make submission. docs/students.md describes them and their settings.

# The first Python that can draw, unless PYTHON names one.
can_draw := import sys, importlib.util as u; sys.exit(sys.version_info < (3, 9) or not u.find_spec("matplotlib"))
drawing_python = $(shell for python in python3 /usr/bin/python3; do \
    $$python -c '$(can_draw)' 2>/dev/null && echo $$python && break; done)
tool = $(or $(PYTHON),$(drawing_python),python3) ../scripts/cuda-labs $@ .

# $(call option,name,VARIABLE) hands a setting on as it was typed: neither make nor the shell expands it.
option = $(if $(value $(2)),--$(1)=$(call quote,$(value $(2))))
folder_options = $(call option,src,SRC) $(call option,results,RESULTS)
machine_options = $(call option,device,DEVICE) $(call option,data,DATA) --built=$(BIN)
# Some systems keep the computer's name in the environment as NAME.
author_options = $(if $(filter command line,$(origin NAME)),$(call option,name,NAME)) \
    $(call option,team,TEAM) $(call option,professor,PROFESSOR)
switch = $(if $(filter-out 0 no,$(value $(2))),--$(1))

.PHONY: sweep report submission student-programs
student-programs: $(BIN)/$(PROGRAM) $(BIN)/which-gpu handin

sweep: student-programs
	@$(tool) $(folder_options) $(machine_options) $(call option,repeats,REPEATS) $(call switch,quick,QUICK)

report:
	@$(tool) $(folder_options) $(author_options)

submission: student-programs
	@$(tool) $(folder_options) $(machine_options) $(author_options) $(call switch,anyway,ANYWAY)

# The settings of `make run`, `make trace` and `make debug`, as they were typed on the command line.

follow_settings := at:AT block:BLOCK thread:THREAD element:ELEMENT kernel:KERNEL launch:LAUNCH html:HTML args:ARGS set:SET
follow_option = $(if $(filter command line,$(origin $(2))),--$(1)='$(subst ','\'',$(value $(2)))')
follow_options = $(foreach pair,$(follow_settings),$(call follow_option,$(firstword $(subst :, ,$(pair))),$(lastword $(subst :, ,$(pair)))))
unexport AT ELEMENT KERNEL HTML ARGS SET

# The handout for students. common/starter/ has its parts.

.PHONY: starter
## starter: writes the handout for a class, with the kernels left blank and the tools to check them
starter: handin
	@$(or $(PYTHON),python3) ../scripts/cuda-labs starter . $(STARTER_ARCHIVE:%=--output=%)

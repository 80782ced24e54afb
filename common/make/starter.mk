# The handout for students. common/starter/ has its parts.

.PHONY: starter
## starter: writes the handout for a class, with the kernels left blank and the tools to check them
starter: handin
	@../common/starter/pack $(BIN)/handin $(or $(STARTER_ARCHIVE),$(DIRECTORY)-starter.tar.gz) $(PROGRAM)

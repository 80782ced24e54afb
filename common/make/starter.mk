# make starter: the handout for students, which is the hand-in with its //@@ parts blanked.

STARTER := $(DIRECTORY)-starter

.PHONY: starter
starter: handin
	$(Q)rm -rf $(BIN)/$(STARTER) && mkdir $(BIN)/$(STARTER)
	$(Q)for file in $(BIN)/handin/*; do ../common/make/blank "$$file" > "$(BIN)/$(STARTER)/$${file##*/}" || exit; done
	$(Q)tar -C $(BIN) -czf $(BIN)/$(STARTER).tar.gz $(STARTER)
	$(Q)mv -f $(BIN)/$(STARTER).tar.gz $(or $(STARTER_ARCHIVE),$(STARTER).tar.gz)
	@echo "Wrote $(or $(STARTER_ARCHIVE),$(STARTER).tar.gz). Students fill in the parts marked //@@."
CLEAN += $(STARTER).tar.gz

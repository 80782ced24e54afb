"""The tools around the programs. Their command lines are the interface; these modules are internal."""

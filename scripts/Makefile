# The tools need no building. `make test` runs tests/test_*.py; TESTS=test_compare.py picks some.

MAKEFLAGS += --no-print-directory
PYTHON ?= python3
TESTS ?= test_*.py

.PHONY: all demo sanitize sanitize-host tidy fuzz bench data clean missing missing-for-tests test-programs test
all demo sanitize sanitize-host tidy fuzz bench data clean missing test-programs:
	@:

missing-for-tests:
	@command -v bwrap >/dev/null || echo bubblewrap

test: test-programs
	@echo "== scripts"
	@if $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null; then \
	    $(PYTHON) ../common/testing/run_unittest.py tests '$(TESTS)'; \
	else \
	    printf 'skip  the tools need Python 3.9 or later (module load python)\n0 passed, 0 failed, 1 skipped\n'; \
	fi

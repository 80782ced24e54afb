"""Run a directory's test_*.py files, and end with the line that tally.sh reads.

usage: run_unittest.py DIRECTORY [PATTERN]
"""

import sys
import unittest
from pathlib import Path


def main(directory: str, pattern: str = "test_*.py") -> int:
    here = Path(__file__).resolve().parent
    sys.path[:0] = [str(here), str(here.parents[1] / "scripts")]
    result = unittest.TextTestRunner().run(unittest.defaultTestLoader.discover(directory, pattern))
    for reason in sorted({reason for _, reason in result.skipped}):
        print("skip", reason)
    # A test with several failing subtests counts once.
    failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
    skipped = len(result.skipped)
    print(f"{max(result.testsRun - failed - skipped, 0)} passed, {failed} failed, {skipped} skipped")
    return 0 if result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

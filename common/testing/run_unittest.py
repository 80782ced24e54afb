"""Run a directory's test_*.py files, JOBS classes at a time, and end with the line that tally.sh reads.

usage: run_unittest.py DIRECTORY [PATTERN [TEST...]]      a TEST is a method's name
"""

import io
import multiprocessing
import os
import sys
import unittest
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple


class Outcome(NamedTuple):
    passed: int
    failed: int
    skip_reasons: list[str]
    log: str


# By class. The workers inherit this when they fork, since tests cannot be pickled.
suites: dict[str, unittest.TestSuite] = {}


def single_tests(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from single_tests(test) if isinstance(test, unittest.TestSuite) else [test]


def run_class(name: str) -> Outcome:
    log = io.StringIO()
    result = unittest.TextTestRunner(log).run(suites[name])
    # A test with several failing subtests counts once.
    failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
    passed = max(result.testsRun - failed - len(result.skipped), 0)
    return Outcome(passed, failed, [reason for _, reason in result.skipped], log.getvalue() if failed else "")


def main(directory: str, pattern: str = "test_*.py", *names: str) -> int:
    here = Path(__file__).resolve().parent
    sys.path[:0] = [str(here), str(here.parents[1] / "scripts")]
    # The tests start the tools hundreds of times, and compiling them anew is a third of each start.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    unittest.defaultTestLoader.testNamePatterns = [f"*.{name}" for name in names] or None
    for test in single_tests(unittest.defaultTestLoader.discover(directory, pattern)):
        suites.setdefault(test.id().rpartition(".")[0], unittest.TestSuite()).addTest(test)
    if not suites:
        print(f"no test is in a file named {Path(directory, pattern)}\n0 passed, 1 failed")
        return 1
    with ProcessPoolExecutor(int(os.environ.get("JOBS") or 1), multiprocessing.get_context("fork")) as pool:
        outcomes = list(pool.map(run_class, suites))

    print("".join(outcome.log for outcome in outcomes), end="")
    skipped = [reason for outcome in outcomes for reason in outcome.skip_reasons]
    for reason in sorted(set(skipped)):
        print("skip", reason)
    failed = sum(outcome.failed for outcome in outcomes)
    print(f"{sum(outcome.passed for outcome in outcomes)} passed, {failed} failed, {len(skipped)} skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

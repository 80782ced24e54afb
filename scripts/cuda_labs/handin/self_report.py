"""What a program prints about its own test."""

from __future__ import annotations

import re

FAILURE = re.compile(r"(?i)\b(failed|(do not|don't|does not|doesn't) match|not passed)\b")
# A count of nothing: "0 failed", "none of the 12 tests failed", "0/64 do not match", "tests failed: 0".
# In "test 0 failed" and "failed: 0, 3 is wrong", the 0 says which one did.
NONE_BEFORE = re.compile(
    r"(?i)(?:(?:^|[,;:(=|\]]|\b(?:and|with|passed))\s*0(?:\.0+)?%?|\b(?:no|none|nothing|zero))"
    r"(?:\s*/\s*\d+|(?: out)? of(?: the)?(?: \d+)?)?(?: (?!and\b|but\b|so\b)[a-z]+){0,2}\s+$"
)
NONE_AFTER = re.compile(
    r"(?i)(?: [a-z]+s)?\s*[:=]\s*(?:0|none|no|false)\s*(?:$|[,;|]\s*[a-z]|[/)]|(?:out )?of\b|\.$)"
)


def reported_failure(output: str) -> str:
    """The first line that says that the test failed, or an empty string."""
    for line in map(str.strip, output.splitlines()):
        for words in FAILURE.finditer(line):
            if not (NONE_BEFORE.search(line[: words.start()]) or NONE_AFTER.match(line[words.end() :])):
                return line
    return ""

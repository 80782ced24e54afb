"""The fields of a line, by the rules of common/files/fields.cpp."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from itertools import islice

# With Ctrl-Z, the no-break and thin spaces, and the byte-order mark that joining two files leaves inside.
BLANKS = " \t\f\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"

# Unlike the programs' inputs, their outputs may hold NaN and infinity.
NUMBER = re.compile(r"[-+]?((\d+(\.\d*|,\d+)?|[.,]\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.I | re.ASCII)
SHEET_ERROR = re.compile(r"#[^ a-z]+[!?]|(?i:#(n/[abd]|nv|i/t|\u041d/\u0414|getting_data))")
# Fields that stand where a number was meant, so that their line is no title. Each has its advice.
FAILED_NUMBERS = {
    SHEET_ERROR: " (a formula in the spreadsheet failed)",
    re.compile(r"(?i)n/?a|###.*|[-+]?\u221e"): "",
    re.compile(rf"[-+]?[1-9]\d?\d?([.,'{BLANKS}]\d{{3}})+([.,]\d+)?"): " (thousands separators are not read)",
    re.compile(r"[-+]?\.?\d[-+.\d; \t]*/\d*(?![/\d])[-+./\d; \t]*"): (
        " (write a fraction with decimals, as 0.25 for 1/4)"
    ),
}


def is_number(field: str) -> bool:
    return bool(NUMBER.fullmatch(field))


def why_failed(field: str) -> str | None:
    return next((advice for form, advice in FAILED_NUMBERS.items() if form.fullmatch(field)), None)


def split(line: str, separator: str, most: int | None = None) -> list[str]:
    """The line's fields, up to the last that is not empty."""
    fields = [text for text, _ in islice(scan(line, separator), most)]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def scan(line: str, separator: str) -> Iterator[tuple[str, int]]:
    """Each field before any comment, without its quotes and blanks, and where it ends in the line."""
    for field in _field_pattern(separator).finditer(line):
        text = field["bare"] if field["quoted"] is None else field["quoted"].strip(BLANKS)
        if text[:1] in "#`" and _is_comment(text, "" if separator == " " else line[field.end() :]):
            return
        yield text, field.end("text")
        if not field["separator"]:
            return


@functools.cache
def _field_pattern(separator: str) -> re.Pattern[str]:
    """The separator " " stands for any run of spaces and tabs. A # after a blank starts a comment."""
    stops = " \t" if separator == " " else separator
    after = "[" + "".join(blank for blank in BLANKS if blank not in stops) + "]"
    before = f"[{BLANKS}]" if separator == " " else after
    return re.compile(
        f'{before}*(?!{before})(?P<text>"(?P<quoted>(?:[^"]|"")*)"|(?P<bare>[^{stops}]*?(?<!{after})|))'
        f"(?:{after}*(?:(?P<separator>[{stops}])|$)|{after}+#)"
    )


def _is_comment(field: str, rest: str) -> bool:
    """A fence of Markdown is one too. ####,5 is a row with a bad cell, and #4,5 was commented out."""
    if not field.startswith(("#", "```")) or SHEET_ERROR.fullmatch(field):
        return False
    return not (re.fullmatch(r"#[^ a-z\d]{2,}", field) and re.match(rf"[{BLANKS}]*([-+]?\.?\d|##)", rest))

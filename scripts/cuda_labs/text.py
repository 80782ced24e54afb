"""Text in the encodings that editors and spreadsheets save."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

# By how a file starts: with a byte-order mark, or with two ASCII letters of two bytes each.
WIDE_ENCODINGS = {
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "utf-32",
    rb"\xff\xfe|\xfe\xff": "utf-16",
    rb"([\t-~]\0){2}": "utf-16-le",
    rb"(\0[\t-~]){2}": "utf-16-be",
}
CR_LF, CR = "CR LF line ends", "CR line ends"


def decode(data: bytes) -> tuple[str, list[str]]:
    """The text with LF for its line ends, and what that hides, each worded to follow "has"."""
    habits = []
    if wide := next((name for start, name in WIDE_ENCODINGS.items() if re.match(start, data)), None):
        habits.append(f"{wide[:6].upper()} text")
        text = data.decode(wide, "replace")
    else:
        if data.startswith(codecs.BOM_UTF8):
            habits.append("a byte-order mark")
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
    if "\r" in text:
        habits.append(CR_LF if "\r\n" in text else CR)
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text, habits


def read_text(path: Path) -> str:
    return decode(path.read_bytes())[0]

"""The tools' table reader, on the cases that the programs' reader must pass too."""

import codecs
import unittest
from unittest import mock

from cuda_labs.compare.reading import NotATable, read_table
from programs import ROOT


def cases(sign):
    """The two halves of each heading that starts with `sign`, with each file under it."""
    heading = b""
    for line in (ROOT / "common/tests/tables.txt").read_bytes().splitlines():
        if line.startswith((b"=", b"!")):
            heading = line
        elif line.startswith(b">") and heading.startswith(sign):
            numbers, words = heading[1:].decode().split(":")
            yield numbers, words.strip(), codecs.escape_decode(line[1:])[0]


class SharedCases(unittest.TestCase):
    def test_files_that_are_read(self):
        for numbers, _, data in cases(b"="):
            rows = [list(map(float, row.split())) for row in numbers.split("/")]
            for piece in 1, 1000:  # a line at a time, and all at once
                with self.subTest(data), mock.patch("cuda_labs.compare.reading.PIECE", piece):
                    self.assertEqual(list(map(list, read_table(data).rows())), rows)

    def test_files_that_are_refused(self):
        for numbers, words, data in cases(b"!"):
            line, column = map(int, numbers.split())
            place = f"value {column} of line {line},.*" if line else ""
            with self.subTest(data), self.assertRaisesRegex(NotATable, place + words):
                read_table(data)

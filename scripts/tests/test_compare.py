"""scripts/compare. The expected counts and places follow from how each pair of files is made."""

import contextlib
import io
import os
import struct
import subprocess
import tracemalloc
import zlib
from unittest import mock

from cuda_labs.assignment import SCRIPTS
from cuda_labs.compare.files import compare
from cuda_labs.compare.verdict import Rules
from cuda_labs.main import main
from programs import ProgramTest, slow

GRID = [[100 * row + column + 0.125 for column in range(7)] for row in range(5)]
FRAME = [[(37 * y + 11 * place) % 256 for place in range(3 * 20)] for y in range(16)]
CELLS = [[0, 3], [2, 1], [2, 10], [9, 4], [10, 0]]


def text(rows, form="{}"):
    return "".join(",".join(form.format(value) for value in row) + "\n" for row in rows)


def changed(rows, changes):
    return [[changes.get((y, x), value) for x, value in enumerate(row)] for y, row in enumerate(rows)]


class CompareTest(ProgramTest):
    program = SCRIPTS / "compare"

    def check(self, expected, actual, *options, status=1, saying=(), cause=None):
        """In this process, which is quicker. `cause` is the one that must be named, or "" for none."""
        for name, content in (("expected", expected), ("actual", actual)):
            content = text(content) if isinstance(content, list) else content
            (self.dir / name).write_bytes(content.encode() if isinstance(content, str) else content)
        printed = io.StringIO()
        with (
            contextlib.redirect_stdout(printed),
            contextlib.redirect_stderr(printed),
            mock.patch("signal.signal"),
        ):
            got = main(["compare", str(self.dir / "expected"), str(self.dir / "actual"), *map(str, options)])
        self.assertEqual(got, status, printed.getvalue())
        for words in [saying] if isinstance(saying, str) else saying:
            self.assertIn(words, printed.getvalue())
        if cause == "":
            self.assertNotIn("likely cause", printed.getvalue())
        elif cause:
            self.assertIn(f"likely cause, {cause}:", printed.getvalue())


class Values(CompareTest):
    def test_how_many_by_how_much_and_where_first(self):
        self.check(
            GRID,
            changed(GRID, {(1, 4): 104.625, (3, 2): 300.125}),
            saying=[
                "2 of 35 values",
                "first at row 1, column 4: expected 104.125, got 104.625",
                "largest difference is 2, at row 3, column 2",
            ],
            cause="",
        )

    def test_a_frame_has_pixels_and_channels(self):
        wrong = changed(FRAME, {(5, 3 * 7 + 2): 0})
        for options in ([], ["--ignore-border", 2]):
            self.check(
                FRAME, wrong, *options, saying="first at pixel x=7, y=5, channel R: expected 182, got 0"
            )
        self.check(FRAME, wrong, "--kind", "grid", saying="row 5, column 23")

    def test_cells_are_matched_wherever_they_stand(self):
        self.check(
            CELLS,
            [[0, 3], [1, 7], [2, 1], [2, 10], [5, 5], [10, 0]],
            saying=["3 cells: 1 of the 5 expected are missing, and 2 are extra", "cell 1,7: expected dead"],
            cause="",
        )
        self.check("\f\n", CELLS, saying="5 are extra")

    def test_the_tolerance_is_decimal_and_includes_its_end(self):
        self.check("72.000,0.5\n", "72.001,0.499\n", "--tolerance", 0.001, status=0)
        self.check("72.000,0.5\n", "72.0010001,0.5\n", "--tolerance", 0.001, saying="1 of 2")
        self.check("72.000,1e300\n", "72.002,1e300\n", "--tolerance", 0.001, saying="1 of 2")

    def test_modulo_wraps_both_ways(self):
        options = ("--tolerance", 1, "--modulo", 256)
        self.check("0,255,7\n", "255,0,8\n", *options, status=0)
        self.check("0,255,7\n", "254,1,7\n", *options, saying="2 of 3")
        self.check("0,255,7\n", "255,0,8\n", "--tolerance", 1, saying="2 of 3")

    def test_nan_is_within_no_tolerance(self):
        for word in ("nan", "-nan", "inf"):
            self.check("1.5,2\n", f"1.5,{word}\n", "--tolerance", 1e9, "--modulo", 256, saying="not finite")
        self.check("nan,inf,2.0\n", "-nan,inf,2\n", "--tolerance", 0, status=0)

    def test_the_border_is_left_out_to_its_width_and_no_further(self):
        for y, x in ((1, 9), (14, 9), (8, 1), (8, 18)):
            wrong = changed(FRAME, {(y, 3 * x): 999})
            self.check(FRAME, wrong, "--ignore-border", 2, status=0)
            self.check(FRAME, wrong, "--ignore-border", saying="--ignore-border 2", cause="only the border")
        self.check(CELLS, CELLS[1:4], "--ignore-border", "--size", "11x12", status=0)
        self.check(CELLS, CELLS[1:4], "--ignore-border", status=2, saying="--size")
        self.check(GRID, GRID[::-1], "--ignore-border", 3, status=2, saying="leaves nothing")

    def test_another_shape_is_never_the_same(self):
        for actual in (GRID + GRID[:1], GRID[:-1], [[*row, 0] for row in GRID], GRID[:-1] + [GRID[-1][:-1]]):
            self.check(GRID, actual, "--ignore-border", saying="expected 5 rows of 7 values")


class Causes(CompareTest):
    def test_transposed(self):
        self.check(GRID, list(zip(*GRID)), cause="transposed")
        square = [row[:5] for row in GRID]
        self.check(square, list(zip(*square)), "--ignore-border", cause="transposed")
        self.check(CELLS, sorted([y, x] for x, y in CELLS), cause="transposed")
        columns = [[value for row in FRAME for value in row[3 * x : 3 * x + 3]] for x in range(20)]
        self.check(FRAME, columns, cause="transposed")

    def test_only_the_border(self):
        self.check(GRID, changed(GRID, {(0, 3): 1, (2, 6): 1}), cause="only the border")
        self.check(CELLS, CELLS[1:], cause="only the border")

    def test_unsorted(self):
        self.check(
            CELLS, "".join(sorted(text(CELLS).splitlines(True))), saying="2,1 follows 10,0", cause="unsorted"
        )
        self.check(CELLS, CELLS[:1] + CELLS, cause="repeated")
        self.check(GRID, GRID[::-1], cause="unsorted")

    def test_truncated(self):
        self.check(GRID, text(GRID)[:-20], saying="line 5 of 5", cause="truncated")
        self.check(CELLS, "0,3\n2,", cause="truncated")
        self.check(GRID, text(GRID[:3], "{:.4f}"), cause="truncated")
        self.check(GRID, "", cause="empty")

    def test_the_ways_of_writing_differ_only_as_bytes(self):
        plain = text(GRID)
        for actual, cause in (
            (plain.replace("\n", "\r\n"), "only line ends"),
            (plain.rstrip(), "only line ends"),
            (text(GRID, "{:.5f}"), "only number format"),
            (text(GRID, "{:e}"), "only number format"),
            (plain.replace(",", ";").replace(".", ","), "only layout"),
            (plain.replace(",", "\t").encode("utf-16"), "only layout"),
            (plain.replace(",", " "), "only layout"),
            *((plain.encode(name), "only layout") for name in ("utf-16-le", "utf-16-be", "utf-32")),
            (("Température\n" + plain.replace(",", ",\xa0")).encode("latin-1"), "only layout"),
            (plain.replace("\n", " # hot, 5\n", 1), "only layout"),
            ("\ufeffStep 100\n\n" + plain.replace("\n", ",\n"), "only layout"),
            (text(GRID, '"{}"'), "only layout"),
            (f"```csv\n{plain}```\n", "only layout"),
            (text([["", *range(7)], *([y, *row] for y, row in enumerate(GRID))]), "only layout"),
            (text([["", *"abcdefg"], *([y, *row] for y, row in enumerate(GRID))]), "only layout"),
            (text([["Unnamed: 0", *range(7)], *([y, *row] for y, row in enumerate(GRID))]), "only layout"),
            (plain + "\x1a", "only layout"),
            (text(GRID, '"{:.3f}"').replace(".", ","), "only layout"),
        ):
            with self.subTest(actual[:20]):
                self.check(plain, actual, saying="the values are equal", cause=cause)
                self.check(plain, actual, "--tolerance", 0, status=0)

    def test_arithmetic(self):
        self.check("-1.5,2\n", "\N{MINUS SIGN}1.5,2\n", "--tolerance", 0, status=0)
        self.check(GRID, text(GRID, "{:.1f}"), saying="1 decimal, not 3", cause="only number format")
        self.check(GRID, changed(GRID, {(2, 2): 202.126}), saying="--tolerance 0.001", cause="rounding")
        self.check(FRAME, [[(value + 1) % 256 for value in row] for row in FRAME], cause="rounding")
        self.check(GRID, changed(GRID, {(2, 2): -202.125}), cause="flipped sign")
        self.check(FRAME, [[-value % 256 for value in row] for row in FRAME], cause="flipped sign")
        self.check(GRID, [[0] * 7] * 5, cause="only zeros")
        self.check(CELLS, [[x + 1, y + 1] for x, y in CELLS], cause="shifted")
        swapped = [[row[place + 2 - 2 * (place % 3)] for place in range(60)] for row in FRAME]
        self.check(FRAME, swapped, cause="channels swapped")

    def test_a_row_is_not_passed_over_as_text(self):
        for row in ("####,####,####", "NA,NA,NA", "#DIV/0!,#DIV/0!,#DIV/0!", "0,1,2"):
            with self.subTest(row):
                self.check("4,5.5,6\n", f"{row}\n4,5.5,6\n", "--tolerance", 0)

    def test_a_first_row_that_counts_is_data(self):
        rows = "0.5,1.5,2.5\n1.5,2.5,3.5\n"
        self.check(
            "0,1,2\n" + rows, rows, "--tolerance", 0, saying=["expected 3 rows", "numbers the columns"]
        )

    def test_patterns_are_named(self):
        for pattern in "#C A\nx = 3, y = 1, rule = B3/S23\n3o!\n", "bo$2bo$3o!", "!Name\n.O\n":
            self.check(pattern, pattern + "\n", status=2, saying=["a Life pattern", "0 generations"])
            self.check(CELLS, pattern, saying="the actual file is a Life pattern")
        self.check(CELLS, "#MCell 4.20\n#L 3A\n", saying="MCell's format")

    def test_a_mark_that_may_be_for_thousands_is_named(self):
        for actual, word in (('"1,234",5\n', "1,234"), ("1.234;5\n", "1.234"), ("1,234\t5\n", "1,234")):
            self.check(
                "1234,5\n", actual, "--kind", "grid", saying=f"has {word}, which is read as a fraction"
            )
            self.check("1.234,5\n", actual, "--tolerance", 0, status=0)

    def test_what_is_no_number_is_shown(self):
        self.check(GRID, changed(GRID, {(0, 1): "1_0"}), saying="'1_0' as value 2 of line 1")
        self.check(GRID, changed(GRID, {(2, 0): ""}), saying="'' as value 1 of line 3")
        for word in ("#N/A", "about 3"):
            self.check(GRID, changed(GRID, {(0, 0): word}), saying=f"{word!r} as value 1 of line 1")
        self.check(GRID, "1\t2\n3\t#N/A\n", saying="'#N/A' as value 2 of line 2")
        self.check(GRID, '"1,234.5",2\n', saying="'1,234.5' as value 1 of line 1")
        self.check(GRID, b"PK\3\4\0", saying="save the sheet as CSV")
        self.check(GRID, b"\x7fELF\0\1", saying="not a text file")
        self.check("Segmentation fault\n", GRID, status=2, saying="the expected file has")


@slow
class LargeInput(CompareTest):
    def test_a_cell_takes_under_150_bytes(self):
        cells = [[x, y] for x in range(1000, 1250) for y in range(1000, 1240)]
        expected, actual = text(cells).encode(), text([x + 1, y] for x, y in reversed(cells)).encode()
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        verdict = compare(expected, actual, Rules())
        self.assertLess(tracemalloc.get_traced_memory()[1] + len(expected + actual), 150 * len(cells))
        self.assertIn("240 of the 60,000 expected are missing, and 240 are extra", verdict.text())
        self.assertIn("every cell is +1 in x and +0 in y", verdict.text())

    def test_endless_input_is_refused(self):
        self.write("a", "1,2\n")
        self.assertIn("/dev/zero goes on beyond", self.run_program("/dev/zero", "a", status=2).stderr)
        with subprocess.Popen(["yes", "1,2"], stdout=subprocess.PIPE) as endless:
            done = self.run_program("a", "-", stdin=endless.stdout, status=2)
        self.assertIn("standard input goes on beyond", done.stderr)


class Pictures(CompareTest):
    def colours(self, *places):
        """The colours in the middle of some cells of the picture, with its cells across and down."""
        data = (self.dir / "where.png").read_bytes()
        width, height = struct.unpack(">II", data[16:24])
        palette, pixels = data.split(b"PLTE")[1], zlib.decompressobj().decompress(data.split(b"IDAT")[1])
        names = {(255, 255, 255): "white", (213, 48, 32): "red", (30, 100, 220): "blue"}
        across, down = places[0]
        self.assertEqual(width * down, height * across)
        side = width // across
        indexes = [pixels[y * side * (width + 1) + 1 + x * side] for x, y in places[1:]]
        return [names.get(tuple(palette[3 * index : 3 * index + 3]), "grey") for index in indexes]

    def test_a_frame(self):
        self.check(
            FRAME, changed(FRAME[:12], {(5, 22): 0}), "--ignore-border", "--picture", self.dir / "where.png"
        )
        found = self.colours((20, 16), (7, 5), (5, 7), (0, 3), (4, 13))
        self.assertEqual(found, ["red", "white", "grey", "blue"])

    def test_cells(self):
        self.check(CELLS, [[1, 7], *CELLS[1:]], "--size", "12x11", "--picture", self.dir / "where.png")
        self.assertEqual(
            self.colours((12, 11), (1, 7), (0, 3), (9, 4), (4, 9)), ["red", "blue", "grey", "white"]
        )


class CommandLine(CompareTest):
    def setUp(self):
        super().setUp()
        self.write("a", "1,2\n")

    def test_it_exits_like_diff(self):
        self.assertEqual(self.run_program("a", "-", input="1,2\n").stdout, "same: every byte\n")
        self.run_program("a", "-", input="1,3\n", status=1)
        self.assertIn("absent: No such file", self.run_program("a", "absent", status=2).stderr)

    def test_it_works_through_a_link_of_another_name(self):
        os.symlink(self.program, self.dir / "csvdiff")
        self.run_program("a", "a", program=self.dir / "csvdiff")

    def test_a_bare_ignore_border_may_stand_before_the_files(self):
        files = self.write("x.csv", "1,1,1,1\n" * 4), self.write("y.csv", "2,2,2,2\n" + "1,1,1,1\n" * 3)
        self.assertIn("4 values inside the border", self.run_program("--ignore-border", *files).stdout)

    def test_wrong_options_are_named(self):
        self.assert_refused("a", "a", "--picture", "a", status=2, saying="would overwrite")
        self.assertIn("'nan'", self.run_program("a", "a", "--tolerance", "nan", status=2).stderr)

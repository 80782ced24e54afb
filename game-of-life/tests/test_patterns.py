import random
import shutil
import subprocess
import unittest

from cuda_labs.pictures.content import Unreadable
from cuda_labs.pictures.reading import read_content
from programs import ProgramTest

# A glider beside a block, with an empty row: 13 columns and 5 rows, and no symmetry.
CELLS = [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2), (11, 4), (12, 4)]
RUNS = "bo$2bo$3o2$11b2o!"
PICTURE = ".O\n..O\nOOO\n\n...........OO\n"
# Life and `show` must both pass RLE, ON_A_PLANE and BAD_RLE.
RLE = {
    "rle": f"#N name\n#C x = 1\nx = 13, y = 5, rule = B3/S23\n{RUNS}\nremarks\n",
    "no header": RUNS,
    "no rule, no closing mark": "x=13,y=5\n" + RUNS[:-1],
    "wrong size": f"x = 0, y = 0\n{RUNS}",
    "broken everywhere": "x = 13, y = 5\n" + "\n".join(RUNS),
    "broken, no header": "\n".join("2$3bo$4bo$2b3o2$13b2o!"),
    "comment between runs": "x = 13, y = 5\nbo$2bo$\n#C more\n 3o 2$ 11b 2o !",
    "position without a plane": f"#CXRLE Pos=-900,40 Gen=7\nx = 13, y = 5\n{RUNS}",
    "states": "x = 13, y = 5\n.A$2.A$3A2$11.2A!",
    "windows": f"\ufeffx = 13, y = 5\r\n{RUNS}\r\n",
    "Ctrl-Z": f"x = 13, y = 5\r\n{RUNS}\r\n\x1a",
    "capitals": f"X = 13, Y = 5, Rule = B3/S23\n{RUNS}",
    "a long essay": "#C as in the collections\n" * 3000 + f"x = 13, y = 5\n{RUNS}",
    "a comma after the rule": f"x = 13, y = 5, rule = B3/S23,\n{RUNS}",
    "more after the rule": f"x = 13, y = 5, rule = B3/S23, gen = 4\n{RUNS}",
    "numbers as remarks": f"x = 13, y = 5\n{RUNS}\n1970,1\n",
    "one long line": "b" * 70_000 + "$" + RUNS,
    "a header among the remarks": f"{RUNS}\nx = 1, y = 1, rule = B3/S23:P20,10\n",
}
# What stands above RUNS on a board of 20 by 10, and where Golly then puts their corner.
ON_A_PLANE = {
    "x = 13, y = 5, rule = B3/S23:P20,10\n": (4, 3),
    "x = 16, y = 6, rule = B3/S23:P20,10,\n$": (2, 3),
    "x = 20, y = 10, rule = B3/S23:P20,10\n": (0, 0),
    "x = 0, y = 0, rule = B3/S23:P20,10\n": (0, 0),
    "x = 21, y = 5, rule = B3/S23:P20,10\n2$": (0, 2),
    "#r B3/S23:P20,10\nx = 14, y = 2\n": (3, 4),
    "#CXRLE Pos=-9,-1\nx = 20, y = 10, rule = B3/S23:P20,10\n": (1, 4),
}
BAD_RLE = (
    "x = 3, y = 1\n2oq!",
    "x = 3, y = 1\n2o3",
    "999999999999o!",
    "#CXRLE Pos=-11,0\nx = 1, y = 1, rule = B3/S23:P20,10\no!",
    "[M2] (golly 3.3)\n#R B3/S23\n$$..*$\n4 1 0 0 0\n",
    "#MCell 4.20\n#GAME Life\n#L .A$2.A$3A\n",
)
FORMS = {
    **RLE,
    "plaintext": "!Name: 2 things\n!\n" + PICTURE,
    "bare plaintext": "\n" + PICTURE.replace("O", "*"),
    "life 1.05": "#Life 1.05\n#D two blocks\n#N\n#P -20 -7\n.*\n..*\n***\n#P -9 -3\n**\n",
    "life 1.05, double spaced": "#Life 1.05\n\n#P 0 0\n\n.*\n\n..*\n\n***\n\n#P 11 4\n**\n",
    "life 1.05, a block with no place": "#Life 1.05\n#P\n.*\n..*\n#P\n***\n#P 11 4\n**\n",
    "life 1.05 without its first line": "#P -9 -3\n**\n#P -20 -7\n.*\n..*\n***\n",
    "life 1.06": "#Life 1.06\n" + "".join(f"{x - 5} {y - 100}\n" for x, y in reversed(CELLS)),
}


def listed(cells, dx=0, dy=0):
    return "".join(f"{x + dx},{y + dy}\n" for x, y in sorted(cells))


class PatternTest(ProgramTest):
    program = "game-of-life"

    def board(self, text, *options, size=(20, 10)):
        return self.run_program(self.write("in", text), 0, *size, "-", "--engine", "serial", *options).stdout

    def assert_pattern_refused(self, text, saying, *options):
        arguments = self.write("in", text), 0, 20, 10, "out.csv", "--engine", "serial", *options
        self.assert_refused(*arguments, status=1, saying=saying)


class Reading(PatternTest):
    def test_every_form_is_centred(self):
        for name, text in FORMS.items():
            with self.subTest(name):
                self.assertEqual(self.board(text), listed(CELLS, 3, 2))

    def test_at_places_the_corner(self):
        self.assertEqual(self.board(FORMS["life 1.06"], "--at", "7,5"), listed(CELLS, 7, 5))
        self.assertEqual(self.board(RUNS, size=(13, 5)), listed(CELLS))
        self.assert_pattern_refused(RUNS, "does not fit at 8,5", "--at", "8,5")
        for corner in "3", "3,x", "20,0":
            self.assert_refused("in", 0, 20, 10, "out.csv", "--at", corner, status=2, saying="--at")

    def test_lists_of_cells_never_move(self):
        for text in "1,2\n3,4\n", "1 2\n3 4\n", "x,y\n1,2\n3,4\n", "# Life\n1.0 2.0\n3.0 4.0\n":
            self.assertEqual(self.board(text, "--at", "5,5"), "1,2\n3,4\n")

    def test_a_pattern_without_live_cells_is_pointed_out(self):
        for text in f"x = 13, y = 5 {RUNS}", "!Name: all but this line was lost\n":
            done = self.run_program(self.write("in", text), 0, 20, 10, "-", "--engine", "serial")
            self.assertIn("no live cells", done.stderr)

    def test_only_live_cells_make_up_for_a_long_line(self):
        full = "$".join(["ob" * 600] * 1000)
        self.assertEqual(self.board(full, size=(1200, 1000)).count("\n"), 600 * 1000)
        for start in "", "#C":
            arguments = self.write("in", f"x = 1, y = 1\n{start}" + "b" * 2_000_000), 0, 1200, 1000, "out.csv"
            self.assert_refused(*arguments, "--engine", "serial", status=1, saying="does not end")

    def test_lifes_spellings_are_taken(self):
        for rule in "b3/s23", "B3S23", "23/3", "S23/B3", "B3/S32", "Life", "B3/S23\u00a0", "B3/S23:P30,10":
            self.assertEqual(self.board(f"x = 13, y = 5, rule = {rule}\n{RUNS}"), listed(CELLS, 3, 2))

    def test_refusals_give_the_reason(self):
        for text, saying in (
            ("x = 1, y = 1, rule = B36/S23\no!", "B36/S23"),
            ("X = 1, Y = 1, Rule = B36/S23\no!", "B36/S23"),
            ("x = 1, y = 1, rule = 3/23\no!", "3/23"),
            ("#r 23/36\nx = 1, y = 1\no!", "23/36"),
            ("#Life 1.05\n#R 125/36\n*", "125/36"),
            ("x = 1, y = 1, rule = B3/S23:T20,10\no!", "torus"),
            ("#MCell 4.20\n#GAME Life\n#L .A$2.A$3A\n", "MCell"),
            ("[M2] (golly 3.3)\n$$..*$\n4 1 0 0 0\n", "macrocell"),
            ("21o!", "21 x 1"),
            ("o10$o!", "1 x 11"),
            ("999999999999o!", "999999999999 x 1"),
            ("9" * 40 + "o!", "enormous"),
            ("#Life 1.06\n0 0\n-9223372036854775808 0\n", "line 3"),
            ("#Life 1.06\n0 0.5\n", "two whole numbers"),
            ("x = 3, y = 1\n2oq!", "line 2, column 3"),
            ("x = 3, y = 1\n2o3", "count"),
            ("!Name\n.O\n.?\n", "line 3, column 2"),
            ("#CXRLE Pos=10,0\nx = 1, y = 1, rule = B3/S23:P20,10\no!", "does not fit"),
            ("b" * 2_000_000, "does not end"),
        ):
            with self.subTest(text[:50]):
                self.assert_pattern_refused(text, saying)


class BothReaders(PatternTest):
    def shown(self, text):
        board = read_content("in", text.encode(), None)
        cells = [(x + n, y) for x, y, length in zip(board.xs, board.ys, board.lengths) for n in range(length)]
        return listed(cells)

    def test_show_reads_every_form_of_rle(self):
        for name, text in RLE.items():
            with self.subTest(name):
                self.assertEqual(self.shown(text), listed(CELLS))

    def test_a_plane_of_the_boards_size_places_the_pattern(self):
        for head, corner in ON_A_PLANE.items():
            with self.subTest(head):
                self.assertEqual(self.board(head + RUNS), listed(CELLS, *corner))
                self.assertEqual(self.shown(head + RUNS), listed(CELLS, *corner))

    def test_both_refuse_bad_files(self):
        for text in BAD_RLE:
            with self.subTest(text):
                self.assert_pattern_refused(text, "in")
                self.assertRaises(Unreadable, self.shown, text)


class Writing(PatternTest):
    def test_rle_holds_the_position_and_the_board(self):
        self.run_program(self.write("in", listed(CELLS, 1, 4)), 0, 21, 10, "out.rle")
        self.assertEqual(
            self.read("out.rle"), f"#CXRLE Pos=-9,-1\nx = 13, y = 5, rule = B3/S23:P21,10\n{RUNS}\n"
        )

    def test_a_run_resumes_exactly(self):
        chance = random.Random(1)
        for seed in range(8):
            size, tuned = (chance.randint(1, 90), chance.randint(1, 90)), ("--engine", "tuned")
            self.run_program(f"random:{seed}", 60, *size, "half.rle", *tuned)
            self.assertLessEqual(max(map(len, self.read("half.rle").splitlines())), 70)
            resumed = self.run_program("half.rle", 9, *size, "-", *tuned).stdout
            self.assertEqual(resumed, self.run_program(f"random:{seed}", 69, *size, "-", *tuned).stdout)


@unittest.skipUnless(shutil.which("bgolly"), "the comparison with Golly: bgolly is not installed")
class AgainstGolly(PatternTest):
    def golly(self, name, generations):
        command = ["bgolly", "-q", "-q", "-m", str(generations), "-o", "golly.rle", name]
        subprocess.run(command, cwd=self.dir, check=True, capture_output=True)
        return self.read("golly.rle")

    def test_golly_continues_our_rle_as_we_do(self):
        for size in (256, 256), (75, 131):
            # Off centre, so that a wrong position would move the walls.
            soup = self.run_program("random:3", 0, 50, 60, "-").stdout
            self.run_program(self.write("in", soup), 0, *size, "start.rle")
            self.run_program("start.rle", 200, *size, "end.rle", "--engine", "tuned")
            self.assertEqual(self.golly("start.rle", 200), self.read("end.rle").split("\n", 1)[1])

    def test_golly_places_a_pattern_on_a_plane_as_we_do(self):
        # This pattern grows until it meets the walls, so the result tells where it stood.
        for head in *ON_A_PLANE, "#r B3/S23:P20,10\n":
            with self.subTest(head):
                self.run_program(self.write("in", head + "10o$o!"), 12, 20, 10, "end.rle")
                self.assertEqual(self.golly("in", 12), self.read("end.rle").split("\n", 1)[1])

    def test_golly_reads_the_forms_as_we_do(self):
        for name in FORMS.keys() - {"broken, no header", "windows", "capitals", "one long line"}:
            with self.subTest(name):
                self.assertIn(RUNS, self.golly(self.write("in", FORMS[name]), 0))

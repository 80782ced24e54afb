"""scripts/show. FFmpeg decodes the pictures, and the expected pixels follow from how each input is made."""

import random
import shutil
import subprocess
import unittest
from unittest import mock

from cuda_labs.assignment import SCRIPTS
from cuda_labs.pictures.series import Series
from programs import ProgramTest

DEAD, LIVE = (13, 20, 36), (150, 255, 190)
COLD, MIDDLE, HOT, NOT_FINITE = (8, 12, 48), (170, 50, 130), (255, 240, 160), (0, 255, 0)

# A glider beside a block, with no symmetry.
CELLS = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2), (11, 4), (12, 4)}
RUNS = "bo$2bo$3o2$11b2o!"


def text(rows, form="{}"):
    return "".join(",".join(form.format(value) for value in row) + "\n" for row in rows)


def moved(cells, right, down):
    return {(x + right, y + down) for x, y in cells}


def board(cells, width, height, zoom=1):
    return [
        [LIVE if (x // zoom, y // zoom) in cells else DEAD for x in range(width * zoom)]
        for y in range(height * zoom)
    ]


def lightness(colour):
    return 0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2]


class ShowTest(ProgramTest):
    program = SCRIPTS / "show"


@unittest.skipUnless(shutil.which("ffmpeg"), "the pixels that show draws: ffmpeg is not installed")
class PixelTest(ShowTest):
    def decode(self, name):
        """Each picture in the file, as rows of (R, G, B)."""
        command = "ffmpeg -v error -xerror -i {} -vsync 0 -pix_fmt rgb24 -c:v ppm -f image2pipe -"
        done = subprocess.run(command.format(name).split(), cwd=self.dir, capture_output=True, check=True)
        rest, pictures = done.stdout, []
        while rest:
            _, size, _, rest = rest.split(b"\n", 3)
            width, height = map(int, size.split())
            values, rest = rest[: 3 * width * height], rest[3 * width * height :]
            pixels = list(zip(values[0::3], values[1::3], values[2::3]))
            pictures.append([pixels[y * width : (y + 1) * width] for y in range(height)])
        return pictures

    def draw(self, content, *options, saying=""):
        self.assertIn(saying, self.run_program(self.write("in.csv", content), *options).stderr)
        (picture,) = self.decode("in.png")
        return picture

    def animate(self, contents, *options):
        names = [self.write(f"out.{10 * step:03}.csv", content) for step, content in enumerate(contents)]
        self.run_program(*names, *options)
        return self.decode("out.gif")

    def assert_same(self, found, expected):
        self.assertTrue(found == expected, "the pixels differ")  # a diff of whole pictures takes minutes


class Boards(PixelTest):
    def test_x_goes_across_and_cells_are_enlarged_alike(self):
        picture = self.draw(text(CELLS), "--pixels", 50, saying="Life board of 13x5 with 7 live cells")
        self.assert_same(picture, board(CELLS, 13, 5, zoom=3))

    def test_a_spreadsheets_list_is_the_same_board(self):
        content = "\ufeffx;y\r\n" + "".join(f"{x}.0;{y}.0\r\n" for x, y in [*CELLS, (1, 0)])
        self.assert_same(self.draw(content, "--size", "20x7", "--pixels", 20), board(CELLS, 20, 7))

    def test_an_empty_file_is_a_dead_board(self):
        self.assert_same(self.draw("", "--size", "4x3", "--pixels", 4), board(set(), 4, 3))

    def test_rle_keeps_its_board_and_position(self):
        content = f"#CXRLE Pos=-9,-1\nx = 13, y = 5, rule = B3/S23:P21,10\n{RUNS}\n"
        self.assert_same(self.draw(content, "--pixels", 21), board(moved(CELLS, 1, 4), 21, 10))

    def test_rle_without_a_position_is_centred(self):
        for content in RUNS, "#C x = 1\nx = 0, y = 0\n" + "\n".join("$2b" + "o$3bo$b3o2$12b2o!") + "\n5o":
            picture = self.draw(content, "--size", "20x10", "--pixels", 20)
            self.assert_same(picture, board(moved(CELLS, 3, 2), 20, 10))

    def test_a_lone_cell_shows_on_a_huge_board(self):
        picture = self.draw("1999999999,250000000\n", "--size", "2000000000x400000000", "--pixels", 10)
        self.assertEqual([pixel for row in picture for pixel in row].count(DEAD), 19)
        self.assertGreater(lightness(picture[1][9]), lightness(DEAD) + 50)

    def test_shrunk_pixels_grow_lighter_with_their_share_of_live_cells(self):
        # Blocks of 4x4, of which the last is 2 wide. One run crosses three blocks.
        (row,) = self.draw(
            "x = 0, y = 0, rule = B3/S23:P18,4\no3b7o5b2o$4b4o8b2o$4b4o8b2o$4b4o8b2o!", "--pixels", 5
        )
        self.assertEqual((row[1], row[3], row[4]), (LIVE, DEAD, LIVE))
        self.assertTrue(lightness(DEAD) < lightness(row[0]) < lightness(row[2]) < lightness(LIVE), row)


class Grids(PixelTest):
    def test_the_least_value_is_dark_and_the_greatest_light(self):
        content = text([[-4, 6, 1], [1, -4, -4]], "{:.3f}")
        picture = self.draw(content, "--pixels", 3, saying="grid of 3x2, from -4 (dark) to 6 (light)")
        self.assertEqual(picture, [[COLD, HOT, MIDDLE], [MIDDLE, COLD, COLD]])

    def test_every_step_up_is_lighter(self):
        (row,) = self.draw(text([range(128)]), "--pixels", 128)
        self.assertTrue(all(lightness(a) < lightness(b) for a, b in zip(row, row[1:])))

    def test_ranges_that_are_given_empty_or_beyond_a_double(self):
        for content, options, expected in (
            ("-9,0,0.5,70\n", ["--range=-0.5,0.5"], [COLD, MIDDLE, HOT, HOT]),
            ("7,7,7,7\n", [], [MIDDLE] * 4),
            ("-1.7e308,0,1.7e308,1.7e308\n", [], [COLD, MIDDLE, HOT, HOT]),
            ("1,-nan,inf,2\n", [], [COLD, NOT_FINITE, NOT_FINITE, HOT]),
        ):
            self.assertEqual(self.draw(content, "--pixels", 4, *options), [expected])

    def test_shrinking_takes_means_and_hides_no_nan(self):
        content = "0,8,8,8,0\n0,8,8,8,0\n8,0,0,nan,8\n"
        picture = self.draw(content, "--pixels", 3, saying="1 NaN")
        self.assertEqual(picture, [[MIDDLE, HOT, COLD], [MIDDLE, NOT_FINITE, HOT]])


class Frames(PixelTest):
    def test_values_are_blue_green_red(self):
        content = "1,2,3,250,0,40\n0,0,0,9,255,8\n"
        first, second = [(3, 2, 1)] * 2 + [(40, 0, 250)] * 2, [(0, 0, 0)] * 2 + [(8, 255, 9)] * 2
        self.assertEqual(self.draw(content, "--pixels", 4), [first, first, second, second])
        self.assertEqual(self.draw(content, "--pixels", 1), [[(13, 64, 65)]])

    def test_a_gif_has_the_nearest_of_six_levels(self):
        pictures = self.animate(["255,100,0,20,30,250\n", "0,0,0,150,150,150\n"], "--pixels", 2)
        self.assertEqual(pictures, [[[(0, 102, 255), (255, 51, 0)]], [[(0, 0, 0), (153, 153, 153)]]])


class Animations(PixelTest):
    def test_boards_share_the_size_of_the_largest(self):
        steps = [CELLS, moved(CELLS, 2, 3), moved(CELLS, 2, 3), set(), {(4, 1)}, {(4, 1), (7, 6)}]
        pictures = self.animate(map(text, steps), "--pixels", 30)
        self.assert_same(pictures, [board(cells, 15, 8, zoom=2) for cells in steps])

    def test_grids_share_one_colour_scale(self):
        pictures = self.animate(["5,5,10,5\n", "5,5,5,5\n", "5,0,5,5\n"], "--pixels", 4)
        self.assertEqual(
            pictures, [[[MIDDLE, MIDDLE, HOT, MIDDLE]], [[MIDDLE] * 4], [[MIDDLE, COLD, MIDDLE, MIDDLE]]]
        )

    def test_noise_that_fills_the_code_table_many_times(self):
        chance = random.Random(1)
        steps = [{(x, y) for x in range(301) for y in range(200) if chance.random() < 0.5} for _ in range(2)]
        pictures = self.animate(map(text, steps), "--pixels", 301)
        self.assert_same(pictures, [board(cells, 301, 200) for cells in steps])

        noise = text([[chance.random() for _ in range(170)] for _ in range(90)])
        self.assert_same(self.animate([noise] * 2, "--pixels", 170), [self.draw(noise, "--pixels", 170)] * 2)

    def test_it_loops_at_the_given_rate(self):
        self.animate(["0,0\n", "1,1\n", "2,2\n"], "--fps", 4, "--pixels", 3)
        command = "ffprobe -v error -show_entries packet=pts_time -of csv=p=0 out.gif"
        times = subprocess.run(command.split(), cwd=self.dir, capture_output=True, check=True).stdout
        self.assertEqual(list(map(float, times.split())), [0, 0.25, 0.5])
        self.assertIn(b"NETSCAPE2.0\x03\x01\x00\x00", self.files()["out.gif"])


class CommandLine(ShowTest):
    def test_it_says_what_it_took_the_file_for(self):
        for content, options, saying in (
            ("1,2\n3,4\n1,2\n", [], "Life board of 4x5"),
            ("1.000,2.000\n", [], "grid of 2x1"),
            ("1,2\n3,4.5\n", [], "grid of 2x2"),
            ("1,2\n", ["--kind", "grid"], "grid of 2x1"),
            ("1,2,3,4,5,6\n", [], "video frame of 2x1"),
            ("1,2,3,4,5,6\n", ["--kind", "grid"], "grid of 6x1"),
            ("1,2,3,4,5,256\n", [], "grid of 6x1"),
            ("1,2,3\n" * 3, [], "grid of 3x3"),
            ("0,1,2\n0.5,1.5,2.5\n1.5,2.5,3.5\n", [], "grid of 3x3"),
            ("1,2,3\n" * 3, ["--kind", "frame"], "video frame of 1x3"),
        ):
            with self.subTest(content):
                self.assertIn(saying, self.run_program(self.write("in", content), *options).stderr)

    def test_default_sizes(self):
        for size, pixels in ("100x30", "700x210"), ("1920x2", "1920x2"), ("5000x10", "1667x4"):
            self.assertIn(f": {pixels} pixels", self.run_program(self.write("in", ""), "--size", size).stderr)

    def test_pipes(self):
        self.run_program(self.write("a board.csv", text(CELLS)))
        piped = self.run_program("-", "--output", "-", input=text(CELLS).encode(), text=False)
        self.assertEqual(piped.stdout, self.files()["a board.png"])

    def test_a_long_series_is_read_again(self):
        names = [str(self.dir / self.write(f"{step}.csv", f"{step}.5,9\n")) for step in range(3)]
        with mock.patch("cuda_labs.pictures.series.KEPT_BYTES", 7):
            grids = list(Series(names, None, None))
        self.assertEqual([grid.rows[0][0] for grid in grids], [0.5, 1.5, 2.5])

    def test_bad_input_is_named_and_leaves_the_old_picture(self):
        self.write("out.gif", "earlier")
        for contents, options, saying in (
            (["1.5,2\n3,x\n"], [], "0 has 'x' as value 2 of line 2"),
            (["1,2,3,4\n1,2,3\n"], [], "3 in row 2"),
            (["1,-2\n"], [], "'1,-2'"),
            (["1,99999999999\n"], [], "'1,99999999999'"),
            (["9,2\n"], ["--size", "3x10"], "at least 10x3, not 3x10 (are X and Y swapped?)"),
            ([""], ["--kind", "grid"], "no values"),
            (["1,2,300\n"], ["--kind", "frame"], "300"),
            (["\0\1"], [], "not a text file"),
            (["x = 1, y = 1\n2oq!"], [], "'q'"),
            (["9" * 40 + "o!"], [], "RLE"),
            (["99999999999o!"], [], "beyond any board"),
            (["!Name\n.O\n"], [], "0 generations"),
            (["1.5,2\n", "1.5,2\n3,4\n"], [], "1 is 2x2, but 0 is 2x1"),
            (["1,2\n", "1,2,3\n"], [], "1 has the line '1,2,3'"),
            (["x=0,y=0,rule=B3/S23:P4,4\n!", "x=0,y=0,rule=B3/S23:P5\n!"], [], "1 is a board of 5x5"),
        ):
            with self.subTest(contents):
                names = [self.write(str(number), content) for number, content in enumerate(contents)]
                self.assert_refused(*names, *options, "-o", "out.gif", status=1, saying=saying)
        self.assert_refused("absent.csv", status=1, saying="absent.csv")
        self.assert_refused("0", "-o", "absent/out.png", status=1, saying="no directory absent")

    def test_wrong_command_lines(self):
        self.write("in", "1,2\n")
        for words, saying in (
            (["in", "out.png"], "--output"),
            (["-"], "--output"),
            (["in", "-o", "out.jpg"], ".png or .gif"),
            (["in", "in", "-o", "out.png"], "name a .gif"),
            (["in", "-o", "./in"], "overwritten"),
            (["in", "--range", "0,1"], "taken for a Life board"),
        ):
            self.assert_refused(*words, status=2, saying=saying)
        for option, value in ("--size", "0x4"), ("--range", "5,5"), ("--pixels", "0"), ("--fps", "nan"):
            self.assertIn(f"{option}: '{value}'", self.run_program("in", option, value, status=2).stderr)

"""What the tools read from a hand-in's text: its constants, its loops on the host, and a recipe."""

import tempfile
import unittest
from pathlib import Path

from cuda_labs.errors import Failure
from cuda_labs.handin.constants import Constants
from cuda_labs.handin.discover.loops import without_sums_of_products
from cuda_labs.handin.recipe import Recipe, read_recipe


def changed(text, values, file="a.cu"):
    return Constants({file: text.encode()}).changed(values)[file].decode()


class TheConstants(unittest.TestCase):
    def test_each_way_to_define_one_is_read_and_changed(self):
        for before, after, value in (
            ("constexpr int side = 16;", "constexpr int side = 4;", 16),
            ("const unsigned side{16u}, other{2};", "const unsigned side{4}, other{2};", 16),
            ("const unsigned side=(2 * 8), other = 3; // 16", "const unsigned side=4, other = 3; // 16", 16),
            ("static int const side{8};", "static int const side{4};", 8),
            ("int m = 9, side = 8;", "int m = 9, side = 4;", 8),
            ("const int side = 1;", "const int side = 4;", 1),
            ("#define side (2 * 8) // wide\n", "#define side 4 // wide\n", 16),
            ("#define side 8// threads\r\n", "#define side 4// threads\r\n", 8),
            ("\ufeff#define side 1 << 10", "\ufeff#define side 4", 1024),
            ("// int side = 8;\nint side = 64 / 8;", "// int side = 8;\nint side = 4;", 8),
            ("int side = 3 * T;\n#define T 5", "int side = 4;\n#define T 5", 15),
            ("int side = 3 *\n 5;\nint x;", None, None),
        ):
            with self.subTest(before):
                self.assertEqual(changed(before, {"side": 4}), after or before)
                self.assertEqual(Constants({"a.cu": before.encode()}).values.get("side"), value)

    def test_what_only_looks_like_one_stays(self):
        for text in (
            "int sides = 8;",
            "/* int side = 8; */",
            'puts("int side = 8;");',
            "extern int side;",
            "int side = 0; for (int side = 2; side < 9; side++) {}",
            "const int side = atoi(argv[1]);",
            "int side = 8 * unknown;",
        ):
            self.assertEqual(changed(text, {"side": 4}), text)

    def test_a_makefile_has_them_too(self):
        before = "N ?= 7 # few\nFLAGS = -DN=100 -O3 $(wildcard src/*.cu)\nMORE = -DN=$(N)\n"
        after = "N ?= 4 # few\nFLAGS = -DN=4 -O3 $(wildcard src/*.cu)\nMORE = -DN=4\n"
        self.assertEqual(changed(before, {"N": 4}, "Makefile"), after)

    def test_a_number_stands_for_the_places_where_it_is_written(self):
        before = 'f(1024, 1 << 10, 10240, 1024.5, x1024, "1024");'
        self.assertEqual(changed(before, {"1024": 8}), 'f(8, 8, 10240, 1024.5, x1024, "1024");')


class TheHostsProduct(unittest.TestCase):
    def test_only_the_hosts_innermost_sums_are_cut(self):
        kernel = "__global__ void k() { for (int t = 0; t < n; t++) sum += a[t] * b[t]; }\n"
        filling = "for (i = 0; i < f(n); i++) { init = 3125 * init % 6553; a[i] = init; }\n"
        launching = "for (i = 0; i < n; i++) { k<<<1, 1>>>(); top += 2 * tile; }\n"
        for inner in ("c[i] += a[j] * b[j];", "{ x = a[j]; s = s + x * b[j]; }", "s = fmaf(a[j], b[j], s);"):
            code = f"{kernel}{filling}{launching}for (;;) @for (j = 0; j < n; j++) {inner}"
            cut = without_sums_of_products("a.cu", code.replace("@", "").encode())
            self.assertEqual(cut.decode(), code.replace("@", "while (0) "))


class TheRecipe(unittest.TestCase):
    def read(self, text, encoding="utf-8"):
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "help.txt").write_text(text, encoding=encoding)
            return read_recipe(Path(folder) / "help.txt")

    def test_it_is_read_as_people_type_it(self):
        text = "# mine\r\nBuild : make\r\nbuild: make b\r\n\r\n"
        text += "constants: N = {n}, T=16\r\nstdin: 1\r\nstdin: {n}\r\n"
        recipe = Recipe(build="make && make b", constants="N={n}  T=16", stdin="1\n{n}\n")
        self.assertEqual(self.read(text, "utf-16"), recipe)
        self.assertEqual(self.read(recipe.text()), recipe)
        self.assertEqual(recipe.constant_values({"n": 8}), {"N": 8, "T": 16})
        self.assertEqual(recipe.constant_values({}), {"T": 16})

    def test_a_value_stays_one_word_unless_it_is_several(self):
        recipe = Recipe(arguments="{1} 'a b' {grid} --to={out} {other}")
        words = recipe.words({"1": "my $(file).csv", "grid": (3, 5), "out": "o"})
        self.assertEqual(words, ["my $(file).csv", "a b", "3", "5", "--to=o", "{other}"])

    def test_a_wrong_line_is_named(self):
        for text, said in (
            ("\nmake it", "help.txt:2: a line"),
            ("constants: N", "'N' is not"),
            ("arguments: 'a", "quot"),
        ):
            with self.assertRaisesRegex(Failure, said):
                self.read(text)

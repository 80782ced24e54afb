import itertools
import json
import re
import subprocess
import unittest

from programs import BIN, DATA, ON_GPU, ROOT, CommonRules, ProgramTest

A, B, PRODUCT = "1,2\n3,4\n", "5,6\n7,8.5\n", "19,23\n43,52\n"
FILES = ("--a", "a.csv", "--b", "b.csv")


def figure(output, label):
    return float(re.search(rf"^{label}: (\S+)", output, re.MULTILINE).group(1))


class MatmulTest(ProgramTest):
    program = "tiled-matmul"


class Ladder(MatmulTest):
    def ladder(self, built, status=0):
        arguments = ("ladder", "tiled-matmul", "--device=cpu", f"--built={built}")
        return self.run_program(*arguments, program=ROOT / "scripts" / "cuda-labs", status=status)

    def test_without_a_gpu_it_prints_the_counts_alone(self):
        # A warp makes 32 of the 128³ products at once, from two loads. A patch of 4 by 4 needs 8 for 16.
        course = 2 * 128**3 // 32
        output = self.ladder(BIN).stdout
        self.assertIn(f"| shared load requests: {course:,} → {course // 4:,} |", output)
        self.assertNotIn(" ms", output)

    def test_a_wrong_engine_stops_it(self):
        script = f'#!/bin/sh\n[ "$2" = vectors ] || exec "{BIN}/tiled-matmul" "$@"\n'
        (self.dir / self.write("tiled-matmul", script)).chmod(0o755)
        self.assertIn("the check of --engine vectors", self.ladder(self.dir, status=1).stderr)


class SharedRules(CommonRules, MatmulTest):
    example = (20, "--output", "out.csv")
    size = {"n": 20}


class Figures(MatmulTest):
    def test_a_run_prints_the_times_and_ends_with_both_verdicts(self):
        output = self.run_program(40, 8, "--stats", "stats.json").stdout
        self.assertTrue(output.endswith("\nTEST PASSED\n\nTest PASSED\n"), output)
        self.assertIn("i-k-j order", output)
        seconds = json.loads(self.read("stats.json"))["seconds"]
        cpu, kernel, transfer = seconds["cpu"], seconds["compute"], seconds["transfer"]
        for label, expected, delta in (
            ("CPU time", 1e3 * cpu, 1e-4),
            ("Kernel time", 1e3 * kernel, 1e-4),
            ("Transfer time", 1e3 * transfer, 1e-4),
            ("Speed-up without transfers", cpu / kernel, 0.01),
            ("Speed-up with transfers", (seconds["init"] + cpu) / (kernel + transfer), 0.01),
        ):
            self.assertAlmostEqual(figure(output, label), expected, delta=delta, msg=label)

    def test_an_overflow_gets_a_warning(self):
        for value, warnings in ("1e30", 1), ("1e19", 0):
            self.write("m.csv", f"1,0\n0,{value}\n")
            for engine in "course", "serial":
                done = self.run_program("--a", "m.csv", "--b", "m.csv", "--engine", engine)
                self.assertEqual(done.stderr.count("the result overflowed"), warnings)

    def test_tuned_has_the_handouts_input_beyond_its_first_period(self):
        for engine in "course", "tuned":
            self.run_program(117, "--no-verify", "--engine", engine, "--output", f"{engine}.csv")
        self.assertEqual(self.read("tuned.csv"), self.read("course.csv"))

    def test_the_defaults_are_1024_and_16(self):
        self.assertEqual(self.stats("--engine", "tuned", "--no-verify")["size"], {"n": 1024})
        stats = self.stats(33)
        self.assertEqual((stats["grid"], stats["block"]), ([3, 3], [16, 16]))

    def test_no_verify_leaves_out_the_cpu_and_claims_no_pass(self):
        output = self.run_program(20, "--no-verify").stdout
        self.assertIn("Kernel time", output)
        self.assertNotRegex(output, "CPU|PASSED|Speed-up")

    def test_the_serial_engine_sums_in_double_in_either_order(self):
        files = ("--a", DATA / "matmul/a.37x37.csv", "--b", DATA / "matmul/b.37x37.csv")
        expected = (ROOT / "tiled-matmul/reference/product-in-double.37x37.csv").read_text()
        for baseline, order in ("reordered", "i-k-j"), ("handout", "i-j-k"):
            done = self.run_program(*files, "--engine", "serial", "--baseline", baseline, "--output", "c.csv")
            self.assertEqual(self.read("c.csv"), expected)
            self.assertIn(order, done.stdout)
            self.assertNotRegex(done.stdout, "Kernel|PASSED")

    def test_the_table_has_the_courses_cases(self):
        # N = 4096 takes minutes on a CPU, so there the rows are read only as far as 128.
        expected = [(8, 4), (128, 8), (128, 16), (1024, 8), (1024, 16), (4096, 8), (4096, 16), (4096, 32)]
        options, expected = (["--no-verify"], expected) if ON_GPU else ([], expected[:3])
        with subprocess.Popen(
            [BIN / self.program, "--table", *options], stdout=subprocess.PIPE, text=True
        ) as run:
            rows = (line.split("|")[1:-1] for line in run.stdout if re.match(r"\| +\d", line))
            rows = list(itertools.islice(rows, len(expected)))
            run.terminate()
        self.assertEqual([(int(row[0]), int(row[1])) for row in rows], expected)
        self.assertEqual({row[-1].strip() for row in rows}, {"-" if ON_GPU else "PASSED"})


class Files(MatmulTest):
    def setUp(self):
        super().setUp()
        self.write("a.csv", A)
        self.write("b.csv", B)

    def test_the_size_is_given_or_is_that_of_the_files(self):
        for size in (), (2,), (2, 32):
            self.run_program(*size, *FILES, "--output", "c.csv")
            self.assertEqual(self.read("c.csv"), PRODUCT)

    def test_a_spreadsheets_file_through_pipes(self):
        saved = "\ufeff5;6\r\n7;8,5\r\n"
        done = self.run_program("--a", "a.csv", "--b", "-", "--output", "-", input=saved, encoding="utf-8")
        self.assertEqual(done.stdout, PRODUCT)
        self.assertTrue(done.stderr.endswith("Test PASSED\n"))

    def test_a_wrong_file_is_named_and_the_old_output_survives(self):
        self.write("c.csv", "earlier result\n")
        for content in "1,2\n3,x\n", "1,2\n3,nan\n", "1,2,3\n4,5,6\n7,8,9\n", "1,2\n", "":
            with self.subTest(content):
                self.write("b.csv", content)
                self.assert_refused(*FILES, "--output", "c.csv", status=1, saying="b.csv")
        self.assert_refused(3, *FILES, status=1, saying="a.csv")

    def test_an_input_is_never_overwritten(self):
        self.assert_refused(*FILES, "--output", "./b.csv", status=1, saying="b.csv")


class Refusals(MatmulTest):
    def test_wrong_arguments_are_named(self):
        for arguments, saying in (
            ([0], "N"),
            (["12abc"], "'12abc'"),
            ([-5], "'-5'"),
            ([8, 7], "TILE_WIDTH"),
            ([8, 64], "TILE_WIDTH"),
            ([8, "--block", 1], "--block"),
            ([8, 4, "--block", 8], "--block"),
            ([8, 4, 2], "arguments"),
            (["--a", "a.csv"], "--b"),
            (["--a", "-", "--b", "-"], "standard input"),
            (["--baseline", "fast"], "'fast'"),
            (["--table", 8], "--table"),
            (["--table", "--output", "c.csv"], "--output"),
        ):
            with self.subTest(arguments):
                self.assert_refused(*arguments, status=2, saying=saying)

    def test_a_size_that_cannot_fit_says_what_it_needs(self):
        for engine in "course", "tuned", "serial":
            self.assert_refused(1000000, "--engine", engine, status=1, saying="TB")


class Tensor(MatmulTest):
    def test_the_cpu_has_no_tensor_cores(self):
        self.assert_refused(300, "--engine", "tensor", "--device", "cpu", status=1, saying="sm_80")

    @unittest.skipUnless(ON_GPU, "needs a GPU")
    def test_the_output_names_the_test_and_a_note_names_the_stand_in(self):
        trial = subprocess.run(
            [BIN / self.program, "300", "--engine", "tensor"], capture_output=True, text=True
        )
        if "sm_80" in trial.stderr:
            self.skipTest("needs sm_80")
        self.assertEqual((trial.returncode, trial.stderr), (0, ""))
        self.assertRegex(trial.stdout, r"against the product in double\.\nTEST PASSED\n\nTest PASSED\n\Z")
        small = self.run_program(20, "--engine", "tensor")
        self.assertIn("tuned engine", small.stderr)
        self.assertNotIn("product in double", small.stdout)


class Shapes(MatmulTest):
    def test_each_line_is_a_tested_product_and_the_baseline_is_timed_once(self):
        output = self.run_program(20, "--shapes", input="4\n8\n8\n").stdout
        stats = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
        self.assertEqual([one["block"][0] for one in stats], [4, 8, 8])
        self.assertEqual(output.count("Test PASSED"), 3)
        self.assertEqual(len({one["seconds"]["cpu"] for one in stats}), 1)
        self.assertEqual(len(set(re.findall("Relative error.*", output))), 1)
        self.assertIn("takes no --table", self.run_program("--table", "--shapes", status=2).stderr)

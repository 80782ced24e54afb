import json
import os

from programs import CommonRules, ProgramTest

ENGINES = "course", "tuned", "serial"
X, Y = "1,2\n3,4\n0,1\n1,1\n2,0\n0,0.5\n", "1,2\n3,4\n2,3\n4,7\n4,1.5\n8,3.5\n"
PARTS = "Copy in", "Phase 1", "Phase 2", "Phase 3", "Copy out"
CUDA, SEQ = "Execution time for CUDA", "Execution time for SEQ"


def labels(stdout):
    return [line.split(":\t")[0] for line in stdout.splitlines()]


class ScanTest(ProgramTest):
    program = "MMScanCUDA"


class SharedRules(CommonRules, ScanTest):
    example = (20, 5, 3, "--output", "out.csv")
    size = {"n": 20, "b": 5}


class CommandLine(ScanTest):
    def test_the_five_parts_and_their_sum_are_printed(self):
        lines = self.run_program(100, 4, 5, 2).stdout.splitlines()
        for line, label in zip(lines, (*PARTS, CUDA)):
            self.assertRegex(line, rf"\A{label}:\t\d+\.\d{{6}} sec\.\Z")
        *parts, total = (float(line.split()[-2]) for line in lines)
        self.assertEqual(len(parts), 5)
        self.assertAlmostEqual(sum(parts), total, delta=4e-6)

    def test_a_check_adds_its_lines(self):
        for engine in "course", "tuned":
            done = self.run_program(100, 4, 5, 2, "--check", "--engine", engine)
            self.assertEqual(
                labels(done.stdout), [*PARTS, CUDA, SEQ, "Speed-up", "Largest error", "TEST PASSED"]
            )
        done = self.run_program(100, 4, "--check", "--random", 0, "--engine", "serial")
        self.assertEqual(labels(done.stdout), [SEQ, "Largest error", "TEST PASSED"])
        self.assertIn("(limit 1.1e-05)", done.stdout)

    def test_a_failed_check_says_why_and_writes_nothing(self):
        for value in "1e30", "1e-30":
            self.write("x.csv", f"{value}\n" * 3)
            arguments = 3, 1, "--input", "x.csv", "--output", "y.csv", "--check"
            self.assert_refused(*arguments, status=1, saying="outside the range of a float")
            self.assertTrue(self.run_program(*arguments, status=1).stdout.endswith("TEST FAILED\n"))

    def test_overflow_gets_a_note(self):
        self.assertIn("past the range", self.run_program(2, 1, "--input", "-", input="1e30\n1e30\n").stderr)

    def test_files_and_pipes(self):
        self.write("x.csv", X)
        for engine in ENGINES:
            self.run_program(3, 2, "--input", "x.csv", "--output", "y.csv", "--engine", engine)
            self.assertEqual(self.read("y.csv"), Y)
        done = self.run_program(3, 2, "--input", "-", "--output", "-", input=X.replace(",", " "))
        self.assertEqual(done.stdout, Y)
        self.assertIn(CUDA, done.stderr)

    def test_a_closed_stdout_does_not_print_into_the_output(self):
        arguments = 4000, 4, "--engine", "serial", "--verbose", "--output", "out.csv"
        self.run_program(*arguments, preexec_fn=lambda: os.close(1), status=1)
        self.assertEqual(len(self.read("out.csv").splitlines()), 4000 * 4)

    def test_output_has_nine_digits(self):
        self.assertEqual(
            self.run_program(1, 1, "--input", "-", "--output", "-", input="0.1").stdout, "0.100000001\n"
        )

    def test_bad_files_are_refused(self):
        self.write("x.csv", X)
        self.assert_refused(4, 2, "--input", "x.csv", "--output", "y.csv", status=1, saying="x.csv")
        self.assert_refused(2, 2, "--input", "x.csv", "--output", "y.csv", status=1, saying="x.csv")
        self.assert_refused(3, 2, "--input", "x.csv", "--output", "./x.csv", status=1, saying="x.csv")
        self.assert_refused(3, 2, "--input", "absent.csv", status=1, saying="absent.csv")

    def test_bad_arguments_are_named(self):
        for arguments, saying in (
            ([5], "2, 3 or 4 arguments"),
            ([0, 2], "N must"),
            (["1e99", 2], "N must"),
            ([5, "12abc"], "B must"),
            ([5, 129, "--engine", "tuned"], "1 to 128"),
            ([5, 2, -5], "G must"),
            ([5, 2, 2**31], "G must"),
            ([5, 2, 1, 33], "S must"),
            ([5, 2, 1, 4, "--block", 8], "--block is S"),
            ([5, 2, "--random", "x"], "--random"),
            ([5, 2, "--random", 1, "--input", "x.csv"], "choose one"),
            ([5, 2, "--strided", "--engine", "tuned"], "--strided"),
            *(
                ([5, 2, "--device-memory", size], f"'{size}'")
                for size in ("0", "GB", "1.2.3G", "5X", "1iB", "2GBs")
            ),
        ):
            with self.subTest(arguments):
                self.assert_refused(*arguments, "--output", "y.csv", status=2, saying=saying)

    def test_what_does_not_fit_is_refused(self):
        for engine in ENGINES:
            self.assert_refused(2**31 - 1, 64, "--engine", engine, status=1, saying=" TB ")
        self.assert_refused(5, 64, 2**31 - 1, status=1, saying=" TB ")
        self.assert_refused(5, 200, status=1, saying="shared memory")

    def test_device_memory_is_a_limit(self):
        for size, printed in ("100000", "100.0 kB"), ("0.1m", "100.0 kB"), ("100KiB", "102.4 kB"):
            self.assert_refused(500, 8, 4, "--device-memory", size, status=1, saying=f"allows {printed}")
        self.run_program(500, 8, "--device-memory", "20kB", "--engine", "tuned", "--check", "--random", 1)
        self.assert_refused(500, 8, "--device-memory", "1kB", "--engine", "tuned", status=1, saying="1.0 kB")

    def test_stats_have_g_s_and_the_parts(self):
        stats = self.stats(10, 3, 7, 2, "--check")
        seconds = stats["seconds"]
        self.assertEqual((stats["grid"], stats["block"]), ([7, 1], [2, 2]))
        self.assertAlmostEqual(seconds["compute"], sum(seconds[f"phase_{i}"] for i in (1, 2, 3)))
        self.assertAlmostEqual(seconds["cuda"], seconds["compute"] + seconds["copy_in"] + seconds["copy_out"])
        self.assertGreater(seconds["seq"], 0)


class CourseTargets(ScanTest):
    def results(self, *arguments, target=None, **options):
        program = f"{self.program}.{target}" if target else None
        return self.run_program(*arguments, program=program, **options).stdout.split("Copy in")[0]

    def test_verb_prints_the_results(self):
        self.assertEqual(self.results(2, 2, target="verb"), "1,1\n1,1\n2,2\n2,2\n")

    def test_int_reads_standard_input(self):
        self.assertEqual(self.results(3, 2, "--verbose", target="int", input=X), Y)

    def test_rand_is_seed_one(self):
        expected = self.results(3, 4, "--verbose", "--random", 1)
        self.assertEqual(self.results(3, 4, "--verbose", target="rand"), expected)
        self.assertEqual(self.results(3, 4, target="verb-rand"), expected)
        self.assertNotEqual(self.results(3, 4, "--random", 2, target="verb-rand"), expected)

    def test_check_checks(self):
        self.assertIn("TEST PASSED", self.run_program(30, 4, program="MMScanCUDA.check").stdout)


class Shapes(ScanTest):
    def test_each_line_is_a_checked_scan_and_the_baseline_is_timed_once(self):
        lines = self.run_program(
            50, 3, "--random", 1, "--shapes", input="7 2\n\n1 4\n" * 12
        ).stdout.splitlines()
        stats = [json.loads(line) for line in lines if line.startswith("{")]
        self.assertEqual([(one["grid"][0], one["block"][0]) for one in stats], [(7, 2), (1, 4)] * 12)
        self.assertEqual(lines.count("TEST PASSED"), 24)
        self.assertEqual(len({one["seconds"]["seq"] for one in stats}), 1)
        done = self.run_program(50, 3, "--random", 1, "--shapes", input="7\n", status=1)
        self.assertIn("2 numbers a line, not '7'", done.stderr)
        self.assertIn("--random", self.run_program(50, 3, "--shapes", status=2).stderr)

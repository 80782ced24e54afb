import os
import pty
import subprocess

from programs import BIN, DATA, ROOT, CommonRules, ProgramTest

ENGINES = "course", "tuned", "serial"

# One hot corner of a plate with 4 columns and 3 rows, and the plate after no step, one and two.
CORNER = "25,0,0,0\n0,0,0,0\n0,0,0,0\n"
AFTER = (
    "25.000,0.000,0.000,0.000\n0.000,0.000,0.000,0.000\n0.000,0.000,0.000,0.000\n",
    "5.000,5.000,0.000,5.000\n5.000,0.000,0.000,0.000\n5.000,0.000,0.000,0.000\n",
    "5.000,2.000,2.000,2.000\n3.000,2.000,0.000,2.000\n3.000,2.000,0.000,2.000\n",
)


def reference(name):
    return (ROOT / "2d-stencil" / "reference" / f"{name}-output.csv").read_text()


class StencilTest(ProgramTest):
    program = "2d-stencil"


class SharedRules(CommonRules, StencilTest):
    example = ("random:1", 3, 20, 45, 2, 3, "out.csv")
    size = {"x": 20, "y": 45, "steps": 3}


class CommandLine(StencilTest):
    def setUp(self):
        super().setUp()
        self.write("in.csv", CORNER)

    def test_an_overflow_gets_one_warning(self):
        for value, warnings in ("1e308", 1), ("1e307", 0):
            self.write("in.csv", f"{value},{value}\n" * 2)
            done = self.run_program("in.csv", 2, 2, 2, 1, 1, "out.csv", "--every", 1)
            self.assertEqual(done.stderr.count("the result overflowed"), warnings)

    def test_both_forms_write_the_plate_and_print_the_time(self):
        for last, output in ((["out.csv"], "out.csv"), ([], "4x3-output.csv")):
            done = self.run_program("in.csv", 1, 4, 3, 2, 2, *last)
            self.assertRegex(done.stdout, r"\ATIME: \d+\.\d{3} s\n\Z")
            self.assertEqual(self.read(output), AFTER[1])

    def test_zero_steps_give_the_input_back(self):
        for engine in ENGINES:
            self.run_program("in.csv", 0, 4, 3, 1, 1, "out.csv", "--engine", engine)
            self.assertEqual(self.read("out.csv"), AFTER[0])

    def test_the_course_engine_launches_the_given_grid_with_blocks_of_8(self):
        stats = self.stats("in.csv", 1, 4, 3, 5, 9)
        self.assertEqual((stats["grid"], stats["block"]), ([5, 9], [8, 8]))

    def test_pipes_survive_the_change_to_the_cpu_build(self):
        done = self.run_program("-", 1, 4, 3, 1, 1, "-", "--device", "cpu", input=CORNER)
        self.assertEqual(done.stdout, AFTER[1])
        self.assertIn("TIME: ", done.stderr)

    def test_a_spreadsheets_file_gives_the_same_result(self):
        (self.dir / "in.csv").write_bytes("25,0;0;0;0\r\n0;0;0;0\r\n0;0;0;0\r\n;;;".encode("utf-16"))
        self.run_program("in.csv", 2, 4, 3, 1, 1, "out.csv")
        self.assertEqual(self.read("out.csv"), AFTER[2])

    def test_a_random_plate_is_a_function_of_seed_and_place(self):
        for engine in ENGINES:
            self.run_program("random:5", 3, 37, 21, 2, 2, "out.csv", "--engine", engine)
            self.assertEqual(self.read("out.csv"), reference("random-37x21"))

    def test_sample_is_the_courses_layout_at_any_size(self):
        for x, y in (32, 32), (64, 128), (128, 256), (512, 512):
            self.run_program("sample", 0, x, y, 1, 1, "out.csv", "--engine", "serial")
            expected = (DATA / "stencil" / f"{x}x{y}-input.csv").read_text().replace(".0", ".000")
            self.assertTrue(self.read("out.csv") == expected, f"{x}x{y}")
        self.run_program("sample", 2, 13, 13, 1, 1, "out.csv")
        self.assertEqual(self.read("out.csv"), reference("sample-13x13"))

    def test_surplus_rows_and_columns_are_left_out_with_a_warning(self):
        done = self.run_program("in.csv", 0, 2, 1, 1, 1, "out.csv")
        self.assertEqual(self.read("out.csv"), "25.000,0.000\n")
        self.assertIn("leaving out", done.stderr)

    def test_too_few_is_an_error_that_points_out_swapped_sizes(self):
        self.assert_refused("in.csv", 1, 3, 4, 1, 1, status=1, saying="swapped")
        for x, y in (5, 3), (4, 5):
            self.assertNotIn("swapped", self.run_program("in.csv", 1, x, y, 1, 1, status=1).stderr)

    def test_wrong_arguments_are_named(self):
        for arguments, saying in (
            (("in.csv", 1, 4, 3, "out.csv"), "6 or 7"),
            (("in.csv", "12abc", 4, 3, 1, 1), "TIMESTEPS"),
            (("in.csv", -5, 4, 3, 1, 1), "TIMESTEPS"),
            (("in.csv", 1, 0, 3, 1, 1), "X_limit"),
            (("in.csv", 1, 4, "1e99", 1, 1), "Y_limit"),
            (("in.csv", 1, 4, 3, 2**31, 1), "gridSizeX"),
            (("in.csv", 1, 4, 3, 1, 65536), "gridSizeY"),
            (("in.csv", 1, 4, 3, 1, "out.csv"), "gridSizeY"),
            (("random:x", 1, 4, 3, 1, 1), "SEED"),
            (("in.csv", 1, 4, 3, 1, 1, "--every", 0), "--every"),
            (("in.csv", 1, 4, 3, 1, 1, "-", "--every", 1), "--every"),
        ):
            with self.subTest(arguments):
                self.assert_refused(*arguments, status=2, saying=saying)

    def test_a_failed_run_keeps_the_old_output(self):
        self.write("4x3-output.csv", "earlier result\n")
        self.write("bad.csv", "1,2,3,4\n1,2,nan,4\n1,2,3,4\n")
        self.assert_refused("absent.csv", 1, 4, 3, 1, 1, status=1, saying="absent.csv")
        self.assert_refused("bad.csv", 1, 4, 3, 1, 1, status=1, saying="line 2")

    def test_no_output_replaces_the_input(self):
        self.write("4x3-output.csv", CORNER)
        self.assert_refused("4x3-output.csv", 1, 4, 3, 1, 1, status=1, saying="input")
        self.write("out.1.csv", CORNER)
        self.run_program("out.1.csv", 2, 4, 3, 1, 1, "out.csv", "--every", 1, status=1)
        self.assertEqual(self.read("out.1.csv"), CORNER)

    def test_a_plate_too_large_is_refused_with_its_size(self):
        for engine in ENGINES:
            arguments = "sample", 1, 2**31 - 1, 2**31 - 1, 1, 1, "--engine", engine
            self.assert_refused(*arguments, status=1, saying="EB")

    def test_the_jobs_memory_limit_counts(self):
        for engine in ENGINES:
            arguments = "sample", 1, 12000, 12000, 1, 1, "--engine", engine
            self.assert_refused(*arguments, env={"SLURM_MEM_PER_NODE": "1000"}, status=1, saying="--mem")

    def peak_bytes(self, *arguments):
        command = [str(word) for word in (BIN / f"{self.program}.cpu", *arguments, "--device", "cpu")]
        child = subprocess.Popen(command, cwd=self.dir, stdout=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        self.assertEqual(child.returncode, 0)
        return usage.ru_maxrss * 1024

    def test_host_memory_holds_two_plates_at_most(self):
        for engine in ENGINES:
            small, large = (
                self.peak_bytes("sample", 1, 2048, rows, 1, 1, "/dev/null", "--engine", engine)
                for rows in (2048, 4096)
            )
            self.assertLess(large - small, 2.5 * 8 * 2048 * 2048, engine)

    def test_snapshots_are_numbered(self):
        for engine in ENGINES:
            self.run_program("in.csv", 2, 4, 3, 1, 1, "out.csv", "--every", 1, "--engine", engine)
            expected = {f"out.{step}.csv": text for step, text in enumerate(AFTER)}
            expected.update({"in.csv": CORNER, "out.csv": AFTER[2]})
            self.assertEqual({name: text.decode() for name, text in self.files().items()}, expected)

    def test_a_terminal_changes_no_result(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.run_program("sample", 100, 64, 128, 1, 1, "out.csv", "--engine", "tuned", stderr=terminal)
        self.assertEqual(self.read("out.csv"), reference("64x128"))

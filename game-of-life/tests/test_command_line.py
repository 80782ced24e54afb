import os
import pty
import resource

from programs import ROOT, CommonRules, ProgramTest

BLINKER, TURNED = "1,0\n1,1\n1,2\n", "0,1\n1,1\n2,1\n"


class LifeTest(ProgramTest):
    program = "game-of-life"


class SharedRules(CommonRules, LifeTest):
    example = ("random:1", 3, 20, 45, "out.csv")
    size = {"x": 20, "y": 45, "steps": 3}


class CommandLine(LifeTest):
    def setUp(self):
        super().setUp()
        self.write("in.csv", BLINKER)

    def test_both_forms_write_the_board_and_print_the_time(self):
        for grid in (), (2, 3):
            done = self.run_program("in.csv", 1, 3, 4, *grid, "out.csv")
            self.assertRegex(done.stdout, r"\ATIME: \d+\.\d{5} s\n\Z")
            self.assertEqual(self.read("out.csv"), TURNED)

    def test_the_default_grid_covers_the_board(self):
        stats = self.stats("in.csv", 1, 33, 100, "out.csv")
        self.assertEqual((stats["grid"], stats["block"]), ([3, 7], [16, 16]))
        self.assertEqual(self.stats("in.csv", 1, 33, 100, 4, 9, "out.csv")["grid"], [4, 9])

    def test_output_is_sorted_as_numbers(self):
        self.write("in.csv", "10,2\n9,100\n9,20\n10,2\n9,40000\n")
        for engine in "course", "tuned", "serial":
            self.run_program("in.csv", 0, 11, 40001, "out.csv", "--engine", engine)
            self.assertEqual(self.read("out.csv"), "9,20\n9,100\n9,40000\n10,2\n")

    def test_an_empty_board_stays_empty(self):
        self.run_program(self.write("in.csv", ""), 5, 3, 3, "out.csv")
        self.assertEqual(self.read("out.csv"), "")

    def test_pipes_survive_the_change_to_the_cpu_build(self):
        done = self.run_program("-", 1, 3, 3, "-", "--device", "cpu", input=BLINKER)
        self.assertEqual(done.stdout, TURNED)
        self.assertIn("TIME: ", done.stderr)

    def test_a_random_board_is_a_function_of_seed_and_place(self):
        self.run_program("random:4", 0, 37, 150, "out.csv")
        self.assertEqual(self.read("out.csv"), (ROOT / "data/life/board.37x150.data").read_text())

    def test_wrong_arguments_are_named(self):
        for arguments, saying in (
            (("in.csv", 1, 3, "out.csv"), "5 or 7"),
            (("in.csv", "12abc", 3, 3, "out.csv"), "GENERATIONS"),
            (("in.csv", -5, 3, 3, "out.csv"), "GENERATIONS"),
            (("in.csv", 1, 0, 3, "out.csv"), "X_limit"),
            (("in.csv", 1, 3, "1e99", "out.csv"), "Y_limit"),
            (("in.csv", 1, 3, 3, 2**31, 1, "out.csv"), "gridSizeX"),
            (("in.csv", 1, 3, 3, 1, 65536, "out.csv"), "gridSizeY"),
            (("random:x", 1, 3, 3, "out.csv"), "SEED"),
            (("in.csv", 1, 3, 3, "out.csv", "--every", 0), "--every"),
            (("in.csv", 1, 3, 3, "-", "--every", 1), "--every"),
        ):
            with self.subTest(arguments):
                self.assert_refused(*arguments, status=2, saying=saying)

    def test_a_failed_run_keeps_the_old_output(self):
        self.write("out.csv", "earlier result\n")
        self.assert_refused("absent.csv", 1, 3, 3, "out.csv", status=1, saying="absent.csv")
        self.assert_refused("in.csv", 1, 3, 2, "out.csv", status=1, saying="line 3")
        self.assert_refused("in.csv", 1, 3, 3, "in.csv", status=1, saying="input")

    def test_a_board_too_large_is_refused_with_its_size(self):
        for engine in "course", "tuned", "serial":
            arguments = "in.csv", 1, 2**31 - 1, 2**31 - 1, "out.csv", "--engine", engine
            self.assert_refused(*arguments, status=1, saying="EB")

    def test_the_jobs_and_the_shells_memory_limits_count(self):
        arguments = "in.csv", 1, 20000, 20000, "out.csv", "--engine", "serial"
        self.assert_refused(*arguments, env={"SLURM_MEM_PER_NODE": "1000"}, status=1, saying="--mem")

        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

        self.assert_refused(*arguments, preexec_fn=limit, status=1, saying="ulimit")

    def test_a_full_stdout_fails_the_run(self):
        with open("/dev/full", "w") as full:
            done = self.run_program("in.csv", 1, 3, 3, "out.csv", stdout=full, status=1)
        self.assertIn("standard output", done.stderr)

    def test_snapshots_are_numbered(self):
        self.run_program("in.csv", 10, 3, 3, "out.csv", "--every", 3, "--engine", "tuned")
        expected = {"out.00.csv": BLINKER, "out.03.csv": TURNED, "out.06.csv": BLINKER, "out.09.csv": TURNED}
        expected.update({"in.csv": BLINKER, "out.csv": BLINKER})
        self.assertEqual({name: text.decode() for name, text in self.files().items()}, expected)

    def test_a_snapshot_that_cannot_be_written_fails_before_the_first(self):
        self.write("out.00.csv", "earlier snapshot\n")
        arguments = self.write("out.06.csv", BLINKER), 10, 3, 3, "out.csv", "--every"
        self.assert_refused(*arguments, 3, status=1, saying="out.06.csv: it is the input")
        (self.dir / "out.10.csv").mkdir()
        self.assert_refused(*arguments, 5, status=1, saying="out.10.csv")
        self.run_program(*arguments, 4)

    def test_a_terminal_changes_no_result(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.run_program("in.csv", 101, 1500, 1500, "out.csv", "--engine", "tuned", stderr=terminal)
        self.assertEqual(self.read("out.csv"), TURNED)

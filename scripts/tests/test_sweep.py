"""The sweep's loop on the toy assignment, and the changes to a student's source."""

import contextlib
import csv
import fcntl
import io
import os
import unittest

from cuda_labs.sweep.own_code import PRINTED_TIME, with_finer_time
from cuda_labs.sweep.own_experiment import printed_seconds
from cuda_labs.written import OURS, OWN, replace_file
from toy_assignment import DESCRIPTION, ToyTest


class Sweep(ToyTest):
    def test_it_gives_median_and_spread_without_the_warm_up(self):
        done = self.sweep()
        self.assertEqual(
            self.columns("block", "grid", "runs", "median_ms", "min_ms", "max_ms", "copy_ms", "device"),
            [
                ("4", "25x5", "3", "20.000000", "10.000000", "30.000000", "2.000000", "Toy Card"),
                ("8", "13x3", "3", "5.000000", "4.000000", "6.000000", "2.000000", "Toy Card"),
                ("16", "7x2", "3", "8.000000", "5.500000", "8.000000", "2.000000", "Toy Card"),
            ],
        )
        self.assertEqual(self.read("runs"), "25 5 4 gpu\n" * 4 + "13 3 8 gpu\n" * 3 + "7 2 16 gpu\n" * 3)
        self.assertIn("The best time is 5.00 ms, with block = 8", done.stdout)
        self.assertIn("needs matplotlib", done.stderr)

    def test_without_a_gpu_it_prints_the_sbatch_line(self):
        self.script("built/which-gpu", "#!/bin/sh\necho no driver; exit 3\n")
        (self.dir / "my data").mkdir()
        done = self.sweep("--data", "my data", status=1)
        self.assertIn("no GPU (no driver)", done.stderr)
        self.assertIn("    sbatch submit.sh sweep DATA='my data'\n", done.stderr)
        self.assertFalse({"runs", "sweep.csv"} & set(self.files()))

        self.assertIn("on the CPU", self.sweep("--device", "cpu").stderr)
        self.assertEqual(set(self.columns("device")), {("cpu",)})

    def test_a_generated_input_is_called_a_stand_in(self):
        self.write("generate.py", "import sys; open(sys.argv[1], 'w').close()")
        problem = {**DESCRIPTION["sweep"]["problems"][0], "input": "in.csv", "generate": "generate.py"}
        self.describe(problems=[{**problem, "arguments": "{out} {input} 1", "values": {"block": [4]}}])
        self.write("fault-4", 'set -- "$1" 1 "${@:3}"')  # the toy reports its second word as a grid
        self.assertIn("Using our stand-in, in.csv", self.sweep().stderr)
        self.assertEqual(set(self.columns("input")), {("in.csv, our stand-in",)})

    def test_a_refused_shape_is_skipped_and_named(self):
        self.write("fault-16", "echo 'toy: too many resources requested for launch' >&2; exit 1")
        done = self.sweep()
        self.assertIn("block = 16: skipped, as it is refused: toy: too many resources", done.stderr)
        self.assertEqual(self.columns("status", "median_ms")[1:], [("ok", "5.000000"), ("refused", "")])

    def test_a_shape_that_the_program_turns_down_is_refused(self):
        self.write("fault-8", "printf 'toy: not 8\\nusage: toy\\n' >&2; exit 2")
        self.write("fault-16", "echo 'toy: must be 4 or 32' >&2; exit 1")
        self.sweep(status=1)
        self.assertEqual(self.columns("status"), [("ok",), ("refused",), ("failed",)])
        self.assertEqual(self.columns("note")[1], ("toy: not 8",))

    def test_one_bad_run_among_good_ones_costs_the_shape_its_time(self):
        for fault, note in (
            ("answer=wrong", "its output differs"),
            ("exit 0", "its output differs"),  # the last run's file must not pass for this one's
            ("kill -SEGV $$", "it crashed"),
        ):
            with self.subTest(fault):
                self.write("runs", "")
                (self.dir / "sweep.csv").unlink(missing_ok=True)
                self.write("fault-8", f'if (($(grep -c " 8 " runs) == 2)); then {fault}; fi')
                self.assertIn("1 of 3 shapes failed", self.sweep(status=1).stderr)
                self.assertEqual(self.columns("status", "median_ms")[1], ("failed", ""))
                self.assertIn(note, self.columns("note")[1][0])
        self.sweep()
        self.assertEqual(self.columns("status"), [("ok",)] * 3)

    def test_a_program_that_checks_itself_must_say_that_it_passed(self):
        self.describe(passes="PASSED")
        self.write("fault-4", "echo PASSED")
        self.write("fault-8", "echo NOT PASSED")
        self.sweep(status=1)
        self.assertEqual(self.columns("status"), [("ok",), ("failed",), ("failed",)])

    def test_a_series_is_one_process_until_a_shape_fails(self):
        self.describe(passes="PASSED", series="--shapes")
        self.script(
            "built/toy",
            """#!/bin/bash
            echo "${@: -1}" >>runs
            while read -r block; do
                ((block != 8)) || { echo 'toy: the check failed' >&2; exit 1; }
                printf 'PASSED\\n{"grid": null, "seconds": {"compute": %s}}\\n' "$block"
            done""",
        )
        self.assertIn(
            "block = 8: FAILED: it ended with exit status 1: toy: the check", self.sweep(status=1).stderr
        )
        self.assertEqual(
            self.columns("runs", "median_ms"), [("3", "4000.000000"), ("0", ""), ("3", "16000.000000")]
        )
        self.assertEqual(self.read("runs"), "--shapes\n" * 2)

    def test_it_resumes_after_the_signal_that_slurm_sends(self):
        self.write("fault-16", "rm fault-16; kill -TERM $PPID; sleep 60")
        self.sweep(status=143)
        before = self.read("sweep.csv")
        self.assertEqual(self.columns("block"), [("4",), ("8",)])
        self.write("runs", "")
        self.assertIn("Resuming: sweep.csv has 2 of the 3 shapes", self.sweep().stderr)
        self.assertTrue(self.read("sweep.csv").startswith(before))
        self.assertIn("is complete", self.sweep().stderr)
        self.assertEqual(self.read("runs"), "7 2 16 gpu\n" * 4)

    def test_what_a_user_typed_stays_when_the_sweep_goes_on(self):
        self.sweep()
        header, first, second, _ = csv.reader(self.read("sweep.csv").replace(".0", "٫0").splitlines())
        second[header.index("note")] = "noisy neighbour"
        lines = [["My sweep"], ["mine", *header], ["=B4*2", *second], ["a; b", *first], ["a remark"]]
        with (self.dir / "sweep.csv").open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=";").writerows(
                [cell.replace("٫", ",") for cell in line] for line in lines
            )
        before = self.read("sweep.csv")
        self.sweep()
        self.assertRegex(self.read("sweep.csv").removeprefix(before), r"\A;100 × 20;16;ok;3;7,000000;.*\n\Z")

        self.sweep("--repeats", "4")
        after = list(csv.reader(self.read("sweep.csv").splitlines(), delimiter=";"))
        self.assertEqual(
            [line[0] for line in after], ["\ufeffMy sweep", "mine", "=B4*2", "a; b", "a remark", ""]
        )
        self.assertEqual(
            [after[2][1 + header.index(name)] for name in ("runs", "note")], ["4", "noisy neighbour"]
        )
        self.assertNotIn("sweep.1.csv", self.files())

    def test_a_column_that_is_added_while_it_runs_stays(self):
        self.write("fault-16", "rm fault-16; sed -i '1s/$/,mine/; 2s/$/,typed/' sweep.csv")
        self.sweep()
        self.assertEqual(self.columns("block", "mine"), [("4", "typed"), ("8", None), ("16", "")])

    def test_times_of_other_conditions_are_kept_and_never_mixed_in(self):
        self.sweep()
        changes = (
            lambda: self.write("built/handin/toy.cu", "// another kernel\n"),
            lambda: self.script("built/which-gpu", "#!/bin/sh\necho Other Card\n"),
            lambda: self.write("sweep.csv", "my notes\n"),
        )
        for number, change in enumerate(changes, 1):
            change()
            before = self.read("sweep.csv")
            self.write("runs", "")
            self.assertIn(f"kept as sweep.{number}.csv", self.sweep().stderr)
            self.assertEqual(self.read(f"sweep.{number}.csv"), before)
            self.assertEqual(len(self.read("runs").splitlines()), 10)

    def test_a_second_sweep_in_the_same_place_is_refused(self):
        handle = os.open(self.dir, os.O_RDONLY)
        self.addCleanup(os.close, handle)
        fcntl.flock(handle, fcntl.LOCK_EX)
        self.assertIn("another sweep is running", self.sweep(status=1).stderr)

    def test_wrong_settings_are_named(self):
        for option, value, status, saying in (
            ("--repeats", "0", 2, "REPEATS"),
            ("--device", "tpu", 2, "DEVICE"),
            ("--data", "absent", 2, "DATA=absent is not a directory"),
            ("--src", "built", 1, "SRC= cannot be swept"),
        ):
            self.assertIn(saying, self.sweep(option, value, status=status).stderr)
        self.describe(
            problems=[{"name": "x", "arguments": "{out} {grid}", "cover": [9, 9], "values": {"block": [1]}}]
        )
        self.assertIn("is 100 × 20, and this sweep is for x", self.sweep(status=1).stderr)
        self.describe(problems=[{"name": "x", "arguments": "{blok}", "values": {"block": [1]}}])
        self.assertIn("assignment.json is not valid: it lacks 'blok'", self.sweep(status=1).stderr)


class WrittenFiles(ToyTest):
    def test_only_our_own_unchanged_file_of_the_same_origin_is_replaced(self):
        path = self.dir / "a.tar.gz"
        with contextlib.redirect_stderr(io.StringIO()):
            replace_file(path, b"first", OWN)
            replace_file(path, b"second", OWN)
            replace_file(path, b"ours", OURS)
            path.write_text("edited")
            replace_file(path, b"last", OURS)
        found = {path.name: path.read_text() for path in self.dir.glob("a.*")}
        self.assertEqual(found, {"a.1.tar.gz": "second", "a.2.tar.gz": "edited", "a.tar.gz": "last"})


class StudentSource(unittest.TestCase):
    def test_a_time_needs_its_unit_and_one_line_of_its_own(self):
        self.assertEqual(printed_seconds("CPU", "GPU: 1 s\nCPU for 64x64: 2.5e2 milliseconds"), 0.25)
        for output in ("CPU: 12", "CPU: 1 s\nCPU: 2 s", "CPU: 3 steps"):
            self.assertIsNone(printed_seconds("CPU", output))

    def test_the_time_gets_more_digits_and_the_output_does_not(self):
        for before, after in (
            ('printf("TIME: %.3f s"); fprintf(f, "%.3f");', 'printf("TIME: %.9f s"); fprintf(f, "%.3f");'),
            (
                'cout << setprecision(3) << "Total time: " << t; f << setprecision(3);',
                'cout << setprecision(9) << (std::cout.precision(9), "Total time: ") << t; '
                "f << setprecision(3);",
            ),
            (
                'cout << fixed << setprecision(3); cout << "Runtime: " << t;',
                'cout << fixed << setprecision(3); cout << (std::cout.precision(9), "Runtime: ") << t;',
            ),
        ):
            self.assertEqual(with_finer_time(before.encode()).decode(), after)

    def test_the_printed_time_is_found(self):
        for text, found in (
            ("TIME: 0.00070 s", ("0.00070", None)),
            ("reading\nRuntime: 7.1e-05 s", ("7.1e-05", None)),
            ("Copy time: 9 s\nTotal time: 12 ms", ("12", "ms")),
        ):
            self.assertEqual(PRINTED_TIME.search(text).groups(), found)

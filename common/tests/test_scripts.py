"""The scripts that judge everything else must themselves be able to fail."""

import os
import sys

from programs import ROOT, ProgramTest


class RunCases(ProgramTest):
    program = ROOT / "scripts/run-cases"

    def setUp(self):
        super().setUp()
        for folder in "reference", "course files/deeper":
            (self.dir / folder).mkdir(parents=True)
        self.write("reference/answer.csv", "3 5\n")
        self.write(
            "reference/cases.tsv", "name\tpoints\targuments\texpected\nfirst\t1\t{out} {grid}\tanswer.csv\n"
        )

    def verdict(self, script, *options, status):
        return self.run_program(*options, "sh", "-c", script, "sh", status=status).stdout.splitlines()[-1]

    def test_only_the_expected_bytes_pass(self):
        self.assertEqual(self.verdict('echo "$2 $3" > "$1"', status=0), "1 passed, 0 failed")
        self.assertEqual(self.verdict('echo "$3 $2" > "$1"', status=1), "0 passed, 1 failed")
        self.assertEqual(self.verdict('echo "$2 $3" > "$1"; exit 1', status=1), "0 passed, 1 failed")

    def test_a_run_of_no_cases_fails(self):
        self.write("reference/cases.tsv", "name\tpoints\targuments\texpected\n")
        self.assertEqual(self.verdict("true", status=1), "0 passed, 1 failed")

    def test_the_last_case_runs_however_its_line_ends(self):
        rows = "first\t1\t{out} {grid}\tanswer.csv\r\nlast\t1\t{out} 1 1\tanswer.csv"
        self.write("reference/cases.tsv", rows)
        self.assertEqual(self.verdict('echo "$2 $3" > "$1"', status=1), "1 passed, 1 failed")

    def test_an_earlier_output_does_not_count(self):
        script = 'if [ $2 = 3 ]; then echo 3 5 > "$1"; fi'
        self.assertEqual(
            self.verdict(script, "--grid", "3 5", "--grid", "1 1", status=1), "1 passed, 1 failed"
        )

    def test_the_courses_files_are_found_or_said_to_be_missing(self):
        self.write("course files/deeper/in.csv", "7\n")
        rows = "here\t1\t{data}/in.csv {out}\tin.csv\ngone\t1\t{data}/gone.csv {out}\tin.csv\n"
        self.write("reference/course-cases.tsv", rows)
        verdict = self.verdict('cp "$1" "$2"', "--data", "course files", status=0)
        self.assertEqual(verdict, "1 passed, 0 failed, 1 skipped")

    def test_a_courses_file_is_shown_where_it_is(self):
        (self.dir / "data").mkdir()
        self.write("data/in.csv", "7\n")
        self.write("reference/course-cases.tsv", "here\t1\t{data}/in.csv {out}\tin.csv\n")
        done = self.run_program("--show", "--data", self.dir / "data", "cp")
        self.assertIn(f"$ cp {self.dir}/data/in.csv output.csv\n", done.stdout)


class Tally(ProgramTest):
    program = "/bin/bash"

    def test_a_crash_or_a_silent_exit_is_a_failure(self):
        for command, line, status in (
            ("echo 2 passed, 0 failed, 1 skipped", "2 passed, 0 failed, 1 skipped", 0),
            ("echo 2 passed, 3 failed", "2 passed, 3 failed", 1),
            ("echo 2 passed, 0 failed; exit 9", "2 passed, 1 failed", 1),
            ("true", "0 passed, 1 failed", 1),
        ):
            script = 'source "$0"; step label sh -c "$1"; finish'
            done = self.run_program("-c", script, ROOT / "common/testing/tally.sh", command, status=status)
            self.assertEqual(done.stdout.splitlines()[-1], line)


class PythonRunner(ProgramTest):
    program = sys.executable

    def test_failures_in_any_class_are_counted_and_shown(self):
        classes = {"Good": "pass", "Bad": "self.fail('the cause')", "Absent": "self.skipTest('no tool')"}
        source = [f"class {name}(TestCase):\n def test(self): {body}\n" for name, body in classes.items()]
        self.write("test_some.py", "from unittest import TestCase\n" + "".join(source))
        self.write("test_broken.py", "import no_such_module\n")
        done = self.run_program(ROOT / "common/testing/run_unittest.py", ".", env={"JOBS": "2"}, status=1)
        self.assertIn("the cause", done.stdout)
        self.assertEqual(done.stdout.splitlines()[-2:], ["skip no tool", "1 passed, 2 failed, 1 skipped"])

    def test_a_run_of_no_tests_fails(self):
        done = self.run_program(ROOT / "common/testing/run_unittest.py", ".", "test_nothing.py", status=1)
        self.assertIn("test_nothing.py", done.stdout)


class Setup(ProgramTest):
    program = ROOT / "scripts/setup"

    def test_where_it_may_not_install_it_names_the_commands(self):
        advice = self.run_program("opencv", "gtest", env={"CUDA_LABS_INSTALL": "no"}, status=1).stderr
        for command in (
            "module load opencv",
            "apt-get install libgtest-dev",
            "conda install -c conda-forge gtest",
        ):
            self.assertIn(command, advice)

    def test_it_asks_apt_for_each_package_once(self):
        if os.geteuid() != 0:
            self.skipTest("installing through apt: this is not root")
        self.write("apt-get", '#!/bin/sh\necho "$@" >> calls\n')
        (self.dir / "apt-get").chmod(0o755)
        environment = {"PATH": f"{self.dir}:{os.environ['PATH']}", "CUDA_LABS_INSTALL": None}
        self.run_program(env=environment)
        self.run_program("gtest", "gtest", env=environment)
        self.assertEqual(
            self.read("calls"), "-qq update\n-qq install -y --no-install-recommends libgtest-dev\n"
        )

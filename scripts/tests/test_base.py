"""What all commands share: the launcher, children and whole files."""

import os
import sys
import time

from cuda_labs.assignment import SCRIPTS
from cuda_labs.child import run_child
from cuda_labs.errors import Failure
from cuda_labs.files import replacing, write_whole
from programs import ProgramTest


class Launcher(ProgramTest):
    program = SCRIPTS / "cuda-labs"

    def test_an_old_python_is_told_what_to_load(self):
        pretend = f"import runpy, sys; sys.version_info = (3, 6, 8); runpy.run_path({str(self.program)!r})"
        done = self.run_program("-c", pretend, program=sys.executable, status=2)
        self.assertIn("module load python", done.stderr)

    def test_an_unknown_command_is_named(self):
        self.assert_refused("frobnicate", status=2, saying="'frobnicate'")

    def test_a_link_of_any_name_leads_to_the_launcher(self):
        (self.dir / "labs").symlink_to(self.program)
        done = self.run_program("--version", program=self.dir / "labs")
        self.assertTrue(done.stdout.startswith("cuda-labs (CUDA Labs) "))


class Children(ProgramTest):
    def shell(self, script, **limits):
        return run_child(["sh", "-c", script], cwd=self.dir, **limits)

    def test_output_and_status_come_back(self):
        done = self.shell('echo "$A"; echo err >&2; exit 4', env={"A": "a b"})
        self.assertEqual((done.stdout, done.stderr, done.status), ("a b\n", "err\n", 4))
        self.assertEqual(done.problem, "ended with exit status 4")
        self.assertEqual(self.shell("true").problem, "")
        self.assertIn("crashed (Segmentation fault", self.shell("kill -SEGV $$").problem)

    def test_each_limit_stops_it(self):
        self.assertEqual(
            self.shell("exec >&- 2>&-; sleep 60", seconds=0.2).problem, "was stopped after 0.2 s"
        )
        self.assertIn("printing more than 1 MiB", self.shell("yes", output_bytes=1 << 20).problem)
        self.assertIn("too large a file", self.shell("exec yes > big", file_bytes=4096).problem)
        self.assertEqual((self.dir / "big").stat().st_size, 4096)

    def test_nothing_is_left_running(self):
        os.mkfifo(self.dir / "pipe")
        reader = os.open(self.dir / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.assertEqual(self.shell("exec 3> pipe; sleep 600 &", seconds=60).problem, "")
        for _ in range(1000):
            try:
                return self.assertEqual(os.read(reader, 1), b"")
            except BlockingIOError:
                time.sleep(0.01)
        self.fail("the sleep still holds the pipe")


class WholeFiles(ProgramTest):
    def test_a_failure_leaves_the_old_file_and_no_other(self):
        self.write("out", "old")
        with self.assertRaises(KeyError), replacing(self.dir / "out") as draft:
            draft.write_text("half")
            raise KeyError
        self.assertEqual(self.files(), {"out": b"old"})

    def test_a_link_stays_a_link(self):
        (self.dir / "link").symlink_to("out")
        write_whole(self.dir / "link", "new")
        self.assertEqual(((self.dir / "link").is_symlink(), self.read("out")), (True, "new"))

    def test_a_missing_directory_is_named(self):
        with self.assertRaisesRegex(Failure, "no directory .*absent"):
            write_whole(self.dir / "absent" / "out", "")

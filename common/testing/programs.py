"""For tests of command lines: running a program in a scratch directory, and the rules that all keep."""

import json
import os
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "data"
BIN = Path(os.environ.get("CUDA_LABS_BIN", "."))
COURSE_DATA = Path(os.environ["COURSE_DATA"]) if os.environ.get("COURSE_DATA") else None
ON_GPU = os.environ.get("CUDA_LABS_DEVICE") == "gpu"
IS_ARM = subprocess.getoutput(f"{os.environ.get('CXX') or 'c++'} -dumpmachine").startswith("aarch64")
# The command that runs what a test has built, if CXX is a cross compiler.
EMULATOR = os.environ.get("EMULATOR", "").split()

# With these, a program finds no GPU on any machine, and is free to choose.
NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "CUDA_LABS_DEVICE": None, "SLURM_JOB_ID": None}

# These mark a test or a class that is left to CI. The second is for one that uses the GPU if there is one.
slow = unittest.skipUnless(os.environ.get("SLOW") == "1", "slow tests: set SLOW=1")
slow_without_gpu = (lambda test: test) if ON_GPU else slow


def has_headers(*libraries):
    """Whether scripts/where finds NVIDIA's for each of them."""
    commands = ([ROOT / "scripts" / "where", library] for library in libraries)
    return all(subprocess.run(command, capture_output=True).returncode == 0 for command in commands)


# A background job starts with SIGINT ignored, and would hand that on to the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


class ProgramTest(unittest.TestCase):
    program = ""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name)

    def run_program(self, *arguments, status=0, env=None, program=None, **options):
        """Runs in self.dir and checks the exit status. None in `env` removes a variable."""
        environment = {
            name: value for name, value in {**os.environ, **(env or {})}.items() if value is not None
        }
        command = [str(word) for word in (BIN / (program or self.program), *arguments)]
        if Path(command[0]).parent == self.dir:
            command = EMULATOR + command
        options = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
            "timeout": 300,
            **options,
        }
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(command, cwd=self.dir, env=environment, **options)
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done

    def assert_refused(self, *arguments, status, saying, **options):
        """The program fails with a first line that holds `saying`, and leaves the directory as it was."""
        before = self.files()
        done = self.run_program(*arguments, status=status, **options)
        self.assertIn(saying, done.stderr.splitlines()[0])
        self.assertEqual("usage:" in done.stderr, status == 2, done.stderr)
        self.assertEqual(self.files(), before)

    def write(self, name, text):
        (self.dir / name).write_text(text)
        return name

    def read(self, name):
        return (self.dir / name).read_text()

    def files(self):
        return {path.name: path.read_bytes() for path in self.dir.iterdir() if path.is_file()}

    def stats(self, *arguments, **options):
        self.run_program(*arguments, "--stats", "stats.json", **options)
        return json.loads(self.read("stats.json"))


class CommonRules:
    """Mix into a ProgramTest that sets `example` (a quick command line that writes out.csv) and `size`."""

    example = ()
    size = {}

    def test_help_and_version_go_to_stdout(self):
        for option, start in (
            ("--help", f"usage: {self.program} "),
            ("--version", f"{self.program} (CUDA Labs) "),
        ):
            done = self.run_program(option)
            self.assertTrue(done.stdout.startswith(start), done.stdout)
            self.assertEqual(done.stderr, "")

    def test_wrong_options_are_named(self):
        for options, saying in (
            (["--colour"], "--colour"),
            (["--eng", "course"], "--engine"),
            (["--engine", "fast"], "'fast'"),
            (["--device", "tpu"], "'tpu'"),
            (["--block", "0"], "--block"),
            (["--block", "33"], "--block"),
            (["--stats"], "--stats"),
        ):
            with self.subTest(options):
                self.assert_refused(*self.example, *options, status=2, saying=saying)

    def test_options_stand_anywhere(self):
        self.run_program(*self.example)
        expected = self.read("out.csv")
        (self.dir / "out.csv").unlink()
        self.run_program("--block=4", self.example[0], "--engine", "course", *self.example[1:])
        self.assertEqual(self.read("out.csv"), expected)

    def test_stats_describe_the_run(self):
        stats = self.stats(*self.example, "--block", "4")
        self.assertEqual(list(stats), ["program", "engine", "device", "size", "grid", "block", "seconds"])
        self.assertEqual((stats["program"], stats["engine"]), (self.program, "course"))
        self.assertEqual((stats["size"], stats["block"], len(stats["grid"])), (self.size, [4, 4], 2))
        self.assertEqual(stats["device"] != "cpu", ON_GPU)
        self.assertTrue(0 < stats["seconds"]["compute"] < stats["seconds"]["total"], stats)

    def test_the_serial_engine_needs_no_device(self):
        stats = self.stats(*self.example, "--engine", "serial", env={**NO_GPU, "SLURM_JOB_ID": "1"})
        self.assertEqual((stats["device"], stats["grid"], stats["block"]), ("cpu", None, None))

    def test_without_a_gpu_auto_says_once_that_it_takes_the_cpu(self):
        done = self.run_program(*self.example, env=NO_GPU)
        self.assertEqual(done.stderr.count("run on the CPU"), 1, done.stderr)
        self.assertNotIn(
            "run on the CPU", self.run_program(*self.example, "--device", "cpu", env=NO_GPU).stderr
        )

    def test_a_wanted_gpu_is_never_replaced_by_the_cpu(self):
        for node, saying in ("node1", "ask for one with --gres"), (None, "put `srun` before"):
            job = {**NO_GPU, "SLURM_JOB_ID": "1", "SLURMD_NODENAME": node}
            self.assert_refused(*self.example, env=job, status=1, saying=saying)
        self.assert_refused(
            *self.example, env={**NO_GPU, "CUDA_LABS_DEVICE": "gpu"}, status=1, saying="no GPU"
        )

    def test_the_handin_has_machine_code_for_the_courses_cards_with_any_toolkit(self):
        """sm_60 code runs on the P100 and the GTX 10 series, sm_75 on the T4, and sm_80 on the A100."""
        for offered, wanted in (
            ("echo sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86", {"60", "75", "80"}),  # CUDA 11 and 12
            ("echo sm_75 sm_80 sm_86 sm_90 sm_120", {"75", "80"}),  # CUDA 13
            ("exit 1", set()),  # CUDA 10 has no list, and would refuse sm_80
        ):
            self.write("nvcc", offered)
            make = [
                "-u",
                "MAKEFLAGS",
                "make",
                "-nBC",
                (BIN / "handin").absolute(),
                f"CUDA=sh {self.dir}/nvcc",
            ]
            commands = self.run_program(*make, program="/usr/bin/env").stdout
            for kind in "sm", "compute":  # the second is PTX, for later cards
                self.assertEqual(set(re.findall(rf"code={kind}_(\d+)", commands)), wanted, commands)

    def test_an_output_that_cannot_be_written_fails_before_the_run(self):
        self.write("out.csv", "earlier result\n")
        self.assert_refused(*self.example, "--stats", "absent/stats.json", status=1, saying="absent")

    def test_two_outputs_cannot_share_a_file(self):
        self.assert_refused(*self.example, "--stats", "./out.csv", status=1, saying="out.csv")

    def test_with_data_on_stdout_the_times_go_to_stderr(self):
        done = self.run_program(*self.example, "--stats", "-")
        self.assertEqual(json.loads(done.stdout)["program"], self.program)
        self.assertRegex(done.stderr, "(?i)time")

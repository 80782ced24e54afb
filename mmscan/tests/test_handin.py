"""The hand-in takes no options, so the reference cases reach it through the course's compiler flags."""

import os
import shutil
import subprocess

from programs import BIN, DATA, ON_GPU, ROOT, ProgramTest


class Handin(ProgramTest):
    def build(self, *settings, change=("", "")):
        shutil.copytree(BIN / "handin", self.dir, dirs_exist_ok=True)
        source = self.read("mmscan.cu")
        self.assertIn(change[0], source)
        self.write("mmscan.cu", source.replace(*change))
        (self.dir / "nvcc-cpu").symlink_to(ROOT / "scripts" / "nvcc-cpu")
        compiler = f"{os.environ['NVCC']} -ccbin {os.environ['CXX'].split()[-1]}" if ON_GPU else "./nvcc-cpu"
        command = ["env", "-u", "MAKEFLAGS", "make", "check", f"CUDA={compiler}", *settings]
        done = subprocess.run(command, cwd=self.dir, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.program = self.dir / "MMScanCUDA.check"

    def test_it_gives_the_references_and_passes_its_check(self):
        self.build("FLAGS=-DINTERACTIVE -DVERBOSE", "G=4", "S=5")
        for n, b, *shape in (100, 4), (37, 3, 50), (9, 33, 2, 32):
            done = self.run_program(n, b, *shape, input=(DATA / "mmscan" / f"x.{n}x{b}.csv").read_text())
            results, times = done.stdout.split("Copy in:")
            self.assertEqual(results, (ROOT / "mmscan" / "reference" / f"y.{n}x{b}.csv").read_text())
            self.assertTrue(times.endswith("TEST PASSED\n"), times)
        self.assertIn("usage:", self.run_program(5, "2x", status=2).stderr)

    def test_its_check_fails_a_wrong_start_and_passes_rotations(self):
        self.build("FLAGS=-DRANDOM", change=("g > 0 ?", "g > 0 && g != 3 ?"))
        self.assertTrue(self.run_program(200, 6, 3, 4).stdout.endswith("TEST PASSED\n"))
        self.assertRegex(
            self.run_program(200, 6, 4, 4, status=1).stdout,
            r"On this input, Y\[150\] .*\nA second run, .* Y\[150\] .*\n.*\nTEST FAILED\n\Z",
        )

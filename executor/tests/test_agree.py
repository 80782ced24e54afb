"""The differential suite: each program in agree/ must print the same on the executor and on a GPU.

NAME.h100.txt is what NAME.cu printed on an H100 with CUDA 13.0. A plain NAME.txt was worked out
with neither: by closed forms, exact fractions, mpmath and the definitions in CUDA's manuals.
"""

import os
import re
import subprocess
import unittest
from pathlib import Path

from programs import EMULATOR, IS_ARM, ON_GPU, ROOT, ProgramTest, has_headers, slow

PROGRAMS = Path(__file__).parent / "agree"
CXX = os.environ.get("CXX") or "c++"
SEES_VOLATILE = "clang" in CXX or int(subprocess.getoutput(f"{CXX} -dumpversion").split(".")[0]) >= 11
WITH_VOLATILE = ("flag-wait", "lockstep", "volatile-reduction", "waits")
# The lines at which a run must warn. After some of them, its output may differ.
WARNED = {"casts": [7, 8, 9, 10, 11], "shifts": [6, 7], "divide": [6, 7]}
MAY_DIFFER = ("casts", "shifts", "divide") if IS_ARM else ("casts", "shifts")
EMULATED = ("conversions", "divide", "grid-sync", "lockstep")  # enough for another processor
NEED_HEADERS = ("curand", "thrust")
IS_RECENT = """#include <cstdio>
int main() {
    cudaDeviceProp card;
    cudaGetDeviceProperties(&card, 0);
    printf("%d", card.major >= 8 && CUDART_VERSION >= 12000);
}"""


def expected_of(source):
    (path,) = PROGRAMS.glob(f"{source.stem}.*txt")
    return path.read_text().splitlines()


class AgreeTest(ProgramTest):
    program = ROOT / "scripts" / "nvcc-cpu"

    def build(self, source, *options):
        if source.stem in NEED_HEADERS and not has_headers(source.stem):
            self.skipTest("NVIDIA's headers for Thrust and cuRAND")
        said = self.run_program(*options, source, "-o", "built").stderr
        if source.stem in WITH_VOLATILE and not SEES_VOLATILE:
            self.assertIn("do not keep step", said)
            self.skipTest("lanes in step: GCC 9 and 10 do not say what is volatile")
        self.assertEqual(said, "")
        return self.dir / "built"

    @unittest.skipUnless(ON_GPU, "the differential suite on a GPU")
    def test_a_gpu_prints_what_is_expected(self):
        nvcc = subprocess.getoutput(f"'{ROOT}/scripts/where' nvcc")

        def printed_by(source):
            options = "-w", "-std=c++17", "-arch=sm_80", "-ccbin", CXX.split()[-1]
            self.run_program(*options, source, "-o", "built", program=nvcc)
            return self.run_program(program=self.dir / "built").stdout

        if printed_by(self.write("recent.cu", IS_RECENT)) != "1":
            self.skipTest("the differential suite on a GPU: it needs CUDA 12, and an A100 or a later card")
        for source in sorted(PROGRAMS.glob("*.cu")):
            with self.subTest(source.stem):
                self.assertEqual(printed_by(source).splitlines(), expected_of(source))

    @slow
    def test_the_executor_prints_the_same_or_names_the_lines(self):
        for source in sorted(PROGRAMS.glob("*.cu")):
            if EMULATOR and source.stem not in EMULATED:
                continue
            with self.subTest(source.stem):
                done = self.run_program(program=self.build(source), env={"CUDA_LABS_HOST_THREADS": "2"})
                warned = sorted(map(int, re.findall(r"\.cu:(\d+): warning: a kernel", done.stderr)))
                self.assertEqual(warned, WARNED.get(source.stem, []))
                self.assertEqual(len(done.stderr.splitlines()), len(warned), done.stderr)
                if source.stem not in MAY_DIFFER:
                    self.assertEqual(done.stdout.splitlines(), expected_of(source))

    @slow
    def test_a_checked_build_prints_the_same_and_finds_only_what_is_there(self):
        for name, status, verdict in (
            ("lockstep", 1, "error: race on shared memory in reduce"),
            ("waits", 3, "the rest of the run needs a real GPU"),
            ("active-lanes", 0, "no mistakes found"),
            ("branches", 0, "no mistakes found"),
            ("syntax", 0, "no mistakes found"),
            ("grid-sync", 1, "error: refused launch of only_waits"),
        ):
            with self.subTest(name):
                source = PROGRAMS / f"{name}.cu"
                done = self.run_program(program=self.build(source, "--check"), status=status)
                self.assertIn(verdict, done.stderr)
                expected = expected_of(source)
                # Checked blocks run one after another, and the last kernel of `waits` needs all at once.
                self.assertEqual(done.stdout.splitlines(), expected[:-1] if name == "waits" else expected)

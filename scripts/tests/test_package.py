"""The wheel's files, the cell magic and `doctor`. .ci/check-release tries pip itself."""

import importlib.util
import re
import shutil
import sys
import unittest
import zipfile

from cuda_labs.assignment import SCRIPTS, all_assignments
from cuda_labs.wheel import build_wheel
from programs import NO_GPU, ROOT, ProgramTest, slow

# A notebook's cells, run one after another. What each prints ends with whether it succeeded.
NOTEBOOK = r"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
for cell in open("cells.txt").read().split("----\n"):
    print("----", shell.run_cell(cell).success)
"""
KERNEL = """#include "side.h"
__global__ void fill(int* a) {
    a[threadIdx.x * STRIDE] = threadIdx.x;
}
int main(int, char** words) {
    int* a;
    cudaMallocManaged(&a, 32 * 8 * sizeof(int));
    fill<<<1, SIDE>>>(a);
    cudaDeviceSynchronize();
    printf("%s %d\\n", words[1], a[5 * STRIDE]);
}
"""


def squeezed(text):
    return re.sub(r"\s", "", text)


class Wheel(ProgramTest):
    program = sys.executable

    def setUp(self):
        super().setUp()
        with zipfile.ZipFile(self.dir / build_wheel(str(self.dir))) as wheel:
            self.contents = {name: wheel.read(name) for name in wheel.namelist()}

    def install(self):
        for name, content in self.contents.items():
            (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
            (self.dir / name).write_bytes(content)
            (self.dir / name).chmod(0o755)

    def test_it_holds_no_worked_kernel(self):
        self.assertEqual([name for name in self.contents if re.search(r"\.cuh?(\.in)?$", name)], [])
        held = squeezed(b"".join(self.contents.values()).decode(errors="replace"))
        folders = [*(assignment.directory for assignment in all_assignments()), ROOT / "docs/histogram"]
        self.assertEqual(len(folders), 7)
        for folder in folders:
            sources = "".join(path.read_text() for path in folder.rglob("*.cu*") if path.suffix != ".cpu")
            parts = re.findall(r"//@@ .*\n((?:.*\n)+?) *//@@\n", sources)
            kernels = re.findall(r"(?ms)^__global__ [^;{]*\{\n(.*?)^\}", sources)
            lines = {squeezed(line) for part in parts + kernels for line in part.splitlines()}
            secret = {line for line in lines if len(line) > 40}
            self.assertTrue(secret, folder)
            self.assertEqual([line for line in secret if line in held], [], folder)

    def test_it_holds_no_expected_output(self):
        outputs = [path for path in ROOT.glob("*/reference/*") if path.is_file() and path.stat().st_size > 40]
        self.assertGreater(len(outputs), 20)
        held = b"".join(self.contents.values())
        self.assertEqual([path for path in outputs if path.read_bytes() in held], [])
        kinds = {name.rpartition(".")[2] for name in self.contents}
        self.assertEqual(kinds & {"csv", "data", "json", "gz", "xz", "png"}, set())

    def test_it_carries_each_page_that_its_code_names(self):
        code = b"".join(content for name, content in self.contents.items() if not name.endswith(".md"))
        pages = set(re.findall(r"(?:docs/|DOCS\}/|DOCS / .)([\w-]+\.md)", code.decode()))
        self.assertIn("graders.md", pages)
        self.assertEqual([page for page in pages if f"cuda_labs/docs/{page}" not in self.contents], [])

    def test_asked_for_one_of_the_six_it_says_how_to_get_it(self):
        self.install()
        tools = "cuda_labs/scripts/cuda-labs"
        self.assertIn("git clone", self.run_program(tools, "starter", "mmscan", status=2).stderr)
        said = self.run_program(tools, "starter", ROOT / "mmscan", status=1).stderr
        self.assertIn(f"run {SCRIPTS / 'cuda-labs'}", said)

    @slow
    @unittest.skipUnless(importlib.util.find_spec("IPython"), "there is no IPython")
    def test_a_notebook_runs_checks_and_profiles_with_the_cells_line_numbers(self):
        self.install()
        self.write("side.h", "#define SIDE 32\n")
        cells = {
            "%load_ext cuda_labs\n": ("^$", True),
            f"%%cuda -DSTRIDE=8 -- 'a b'\n{KERNEL}": ("a b 5\n", True),
            f"\n\n%%cuda check -DSTRIDE=0 -- a\n{KERNEL}": ("(?m)^cell.cu:6: error: race", False),
            f"%%cuda profile -DSTRIDE=8 -- a\n{KERNEL}": (r"(?s) cell.cu:4: a\[.* 32.0 sectors", True),
            f"%%cuda run\n{KERNEL}": ("(?m)^cell.cu:4:.*STRIDE", False),
            f"%%cuda chek\n{KERNEL}": ("'chek'", False),
        }
        self.write("cells.txt", "----\n".join(cells))
        env = {**NO_GPU, "NVCC": "none", "PYTHONPATH": None, "IPYTHONDIR": str(self.dir / "ipython")}
        said = self.run_program("-c", NOTEBOOK, env=env).stdout
        results = re.findall(r"(?s)(.*?)---- (True|False)\n", said)
        self.assertEqual(
            [success == "True" for _, success in results], [ok for _, ok in cells.values()], said
        )
        for (output, _), (pattern, _) in zip(results, cells.values()):
            self.assertRegex(output, pattern)
        self.assertNotIn("Traceback", said)


class Doctor(ProgramTest):
    program = sys.executable

    def examine(self, status, programs, **variables):
        """On a machine that has only those programs. Returns each line by its part's name."""
        for name in ("bash", "env", "realpath", "dirname", *programs):
            (self.dir / name).symlink_to(shutil.which(name))
        bare = {"PATH": str(self.dir), "NVCC": "none", "CXX": None, "CONDA_PREFIX": "/conda", **variables}
        said = self.run_program(SCRIPTS / "cuda-labs", "doctor", status=status, env={**NO_GPU, **bare}).stdout
        self.assertLessEqual(len(said.splitlines()), 24)
        return {line[7:20].strip(): line for line in said.splitlines()}

    def test_each_lack_has_its_command_and_a_compiler_is_all_that_check_needs(self):
        lines = self.examine(0, ["c++", "awk", "addr2line"])
        self.assertRegex(lines["C++ compiler"], "^ok ")
        for part, package in ("gdb", "gdb"), ("bubblewrap", "bubblewrap"), ("nvcc", "cuda-nvcc"):
            self.assertRegex(lines[part], f"^lacks .* conda install -c conda-forge {package}")

    def test_an_nvcc_that_is_named_and_absent_is_a_lack(self):
        lines = self.examine(0, ["c++", "awk", "addr2line"], NVCC="/absent/nvcc")
        self.assertRegex(lines["nvcc"], "^lacks .* unset NVCC")

    def test_a_part_that_is_there_and_will_not_do_is_a_lack(self):
        for name, text in ("c++", "echo '#define __GNUC__ 8'"), ("bwrap", "exit 1"):
            (self.dir / self.write(name, f"#!/bin/sh\n{text}\n")).chmod(0o755)
        lines = self.examine(1, ["awk", "addr2line"], XDG_CACHE_HOME="/dev/null/cache")
        self.assertRegex(lines["C++ compiler"], "^LACKS .* cxx-compiler")
        self.assertRegex(lines["bubblewrap"], "^lacks .* administrator")
        self.assertRegex(lines["cache"], "^lacks .* XDG_CACHE_HOME")

"""`new`, `starter` and `autograder` on a teacher's own assignment, which is to double some numbers."""

import json
import os
import re
import shutil
import unittest
import zipfile

from cuda_labs.assignment import SCRIPTS
from cuda_labs.errors import Failure
from cuda_labs.starter.blanking import blanked
from cuda_labs.starter.solution import unmarked_kernels
from programs import NO_GPU, ProgramTest, slow

ANSWER = "values[threadIdx.x] *= FACTOR;"
SOURCE = f"""#include <cstdio>
#include "reading.h"
__global__ void scale(int* values) {{
    //@@ Scale your value.
    {ANSWER}
    //@@
}}
int main(int, char** arguments) {{
    int values[8], *there, n = read_values(arguments[1], values);
    cudaMalloc(&there, sizeof values);
    cudaMemcpy(there, values, n * sizeof(int), cudaMemcpyHostToDevice);
    scale<<<1, n>>>(there);
    cudaMemcpy(values, there, n * sizeof(int), cudaMemcpyDeviceToHost);
    for (int i = 0; i < n; ++i) printf("%d\\n", values[i]);
    cudaFree(there);
}}
"""
SOLUTION = {
    "twice.cu": SOURCE,
    "reading.h": '#ifndef FACTOR\n#define FACTOR 2\n#endif\nextern "C" int read_values(const char*, int*);\n',
    "reading.c": "#include <stdio.h>\nint read_values(const char* name, int* values) {\n"
    '    FILE* file = fopen(name, "r");\n    int n = 0;\n'
    '    while (fscanf(file, "%d", values + n) == 1) ++n;\n    return n;\n}\n',
}
# As courses write them: a path to nvcc, an old card, objects without -o, and a first target that needs more.
MAKEFILE = """NVCC = /opt/cuda-9/bin/nvcc -arch=sm_35
all: with_mpi twice
with_mpi: with_mpi.c
\tabsent-mpicc $< -o $@
twice: twice.o reading.o
\t$(NVCC) $^ -o $@
twice.o: twice.cu
\t$(NVCC) -DFACTOR=3 -c $<
"""
CASES = [
    {"name": "open", "points": 30, "arguments": "inputs/open.txt", "outputs": {"stdout": {}}},
    {
        "name": "sealed",
        "points": 60,
        "arguments": "inputs/sealed.txt",
        "outputs": {"stdout": {}},
        "hidden": True,
    },
]


class Blanking(unittest.TestCase):
    def test_a_part_goes_and_all_else_keeps_its_bytes(self):
        for source, expected in (
            (b"a\n  //@@ hint\nsecret\n  //@@\nb\xe9\n", b"a\n  //@@ hint\n\nb\xe9\n"),
            (b"\xef\xbb\xbf//@@ hint\r\nsecret\r\n//@@ \r\nb", b"//@@ hint\r\n\r\nb"),
            (b"//@@\nsecret\n//@@", b"//@@\n"),
        ):
            self.assertEqual(blanked("a.cu", source), expected)

    def test_a_slip_in_the_marks_is_refused_at_its_line(self):
        for source, saying in (
            (b"a\n//@@ hint\nsecret\n", "a.cu:2: "),
            (b"//@@ one\nsecret\n//@@ two\nsecret\n//@@\n", "a.cu:3: "),
            (b"a\n// @@ hint\nsecret\n// @@\n", "a.cu:2: "),
            (b"secret; //@@\n", "a.cu:1: "),
            ("//@@ hint\nsecret\n//@@\n".encode("utf-16"), "UTF-16"),
        ):
            with self.subTest(source), self.assertRaisesRegex(Failure, saying):
                blanked("a.cu", source)

    def test_a_kernel_without_marks_is_named(self):
        source = b"__global__ void given(int* a) { *a = 1; }\n__global__ void asked();\n" + SOURCE.encode()
        self.assertEqual(unmarked_kernels({"a.cu": blanked("a.cu", source)}), ["given"])


class Teacher(ProgramTest):
    program = SCRIPTS / "cuda-labs"
    env = {**NO_GPU, "NVCC": "none", "MAKEFLAGS": None, "CXXFLAGS": None}

    def put(self, folder, files):
        for name, text in files.items():
            (self.dir / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.dir / folder / name).write_text(text)

    def describe(self, solution):
        grading = {"solution": "solution", "provided": ["reading.c"], "cases": CASES}
        self.put("my task", {"assignment.json": json.dumps({"program": "twice", "grading": grading})})
        self.put("my task/solution", solution)
        self.put("my task/inputs", {"open.txt": "1 2 5", "sealed.txt": "70707 3", "spare.txt": "80808"})

    def unpack_starter(self):
        self.run_program("starter", "my task", "--output", "out.tar.gz", env=self.env)
        shutil.unpack_archive(self.dir / "out.tar.gz", self.dir / "student")
        (self.dir,) = (self.dir / "student").iterdir()

    def shell(self, command, status=0, **variables):
        done = self.run_program("-ec", command, program="/bin/bash", status=status, env=self.env | variables)
        return done.stdout + done.stderr

    @slow
    def test_with_a_makefile_from_the_blank_to_the_profile(self):
        others = {"with_mpi.c": f"int main() {{ {ANSWER} }}", "twice.cu~": ANSWER, "notes.md": ANSWER}
        self.describe({**SOLUTION, **others, "Makefile": MAKEFILE})
        self.unpack_starter()
        secret = re.compile("|".join(map(re.escape, (ANSWER, "sealed", "70707", "212121", "80808"))))
        for path in filter(os.path.isfile, self.dir.rglob("*")):
            self.assertNotRegex(f"{path} {path.read_text()}", secret)
        self.assertEqual(self.read("expected/open/stdout"), "3\n6\n15\n")
        self.assertRegex(self.shell("make review", status=2), "FAILED +open")

        self.write("twice.cu", SOURCE)
        example = re.search(r"(?s)```sh\n(.*?)```", self.read("README.md"))[1]
        self.assertIn("3\n6\n15\n", self.shell(example))
        self.assertIn("3\n6\n15\n", self.shell(f"rm *.o; {example}", NVCC=None))  # with nvcc, if there is one
        self.assertIn("30 of 30", self.shell("make review"))
        self.assertIn(f"twice.cu:5: {ANSWER}", self.shell("make profile"))

    def test_new_without_a_makefile(self):
        self.put("code", SOLUTION)
        self.put("task/inputs", {"a b.txt": "4 1"})
        words = ("new", "task", "--solution", *(f"code/{name}" for name in SOLUTION))
        self.run_program(*words)
        self.assert_refused(*words, status=1, saying="assignment.json exists already")
        (self.dir / "task").rename(self.dir / "my task")
        self.unpack_starter()
        self.write("twice.cu", SOURCE)
        self.assertIn("8\n2\n", self.shell("make && ./twice 'inputs/a b.txt'"))
        self.assertIn("90 of 90", self.shell("make review"))

    @slow
    @unittest.skipUnless(shutil.which("clangd"), "there is no clangd")
    def test_clangd_finds_errors_only_in_wrong_code(self):
        right = SOURCE.replace("FACTOR", "BY")
        header = "__device__ inline float root(int* n) { return sqrtf(atomicAdd(n, 1)); }"
        others = {"Makefile": MAKEFILE.replace("FACTOR", "BY"), "parts/root.cuh": header}
        self.describe({**SOLUTION, **others, "twice.cu": right})
        self.unpack_starter()
        check = "clangd --check-lines=1 --check="
        self.write("twice.cu", right)
        self.shell(f"{check}twice.cu; {check}parts/root.cuh; {check}reading.c")
        self.write("twice.cu", right.replace("threadIdx", "threadIndex"))
        self.assertIn("undeclared identifier 'threadIndex'", self.shell(f"! {check}twice.cu"))

    @slow
    @unittest.skipUnless(shutil.which("cmake"), "there is no cmake")
    def test_with_cmake_above_the_sources(self):
        lists = """cmake_minimum_required(VERSION 3.18)
            project(twice C CUDA)
            add_executable(twice src/twice.cu reading.c)
            target_include_directories(twice PRIVATE include)
            target_compile_definitions(twice PRIVATE FACTOR=4)"""
        places = {"twice.cu": "src/twice.cu", "reading.h": "include/reading.h", "reading.c": "reading.c"}
        self.describe({"CMakeLists.txt": lists, **{places[name]: text for name, text in SOLUTION.items()}})
        self.unpack_starter()
        self.assertEqual(self.read("expected/open/stdout"), "4\n8\n20\n")
        self.assertIn("./build/twice inputs/open.txt", self.read("README.md"))
        self.assertLessEqual({"-Iinclude", "-DFACTOR=4"}, set(self.read("compile_flags.txt").splitlines()))

    def test_a_starter_that_would_hold_the_answer_is_refused(self):
        for changes, saying in (
            ({"twice.cu": SOURCE.replace("//@@", "//")}, "no //@@ marks"),
            ({"draft.cuh": "__global__ void old(int* values) { *values *= 2; }"}, "draft.cuh has a kernel"),
        ):
            self.describe({**SOLUTION, **changes})
            self.assert_refused("starter", "my task", status=1, saying=saying, env=self.env)

    def test_the_autograder_needs_nothing_but_its_zip(self):
        self.describe(SOLUTION)
        self.put("my task/class", {"ann.cu": ""})
        self.assertIn("Give it 90 points", self.run_program("autograder", "my task", env=self.env).stdout)
        with zipfile.ZipFile(self.dir / "my task-autograder.zip") as archive:
            self.assertEqual([name for name in archive.namelist() if "ann.cu" in name], [])
            archive.extractall(self.dir / "source")
        shutil.rmtree(self.dir / "my task")
        self.put("submission", {**SOLUTION, "reading.c": "replaced by the provided one"})
        # What setup.sh does, but for the compiler and the runtime, which this machine has.
        self.shell("chmod -R +x source; mkdir results; cp source/run_autograder .")
        (self.dir / "source/cache").symlink_to(
            os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        )
        self.shell("./run_autograder")
        self.assertEqual(json.loads(self.read("results/results.json"))["score"], 90)

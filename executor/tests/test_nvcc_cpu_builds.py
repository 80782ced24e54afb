"""scripts/nvcc-cpu under CMake and under the grader, and whom it blames when a build fails."""

import resource
import shutil
import subprocess
import unittest

from programs import ROOT, ProgramTest, slow

NVCC_CPU = ROOT / "scripts" / "nvcc-cpu"
STAND_IN = ROOT / "scripts" / "cuda_labs" / "handin" / "nvcc"
HAS_NVCC = (
    subprocess.run([ROOT / "scripts" / "where", "nvcc"], capture_output=True, check=False).returncode == 0
)

CMAKE_PROJECT = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.18)
        project(lab CXX)
        set(CMAKE_CUDA_ARCHITECTURES 35 86-real)
        enable_language(CUDA)
        find_package(CUDAToolkit REQUIRED)
        add_library(kernels STATIC show.cu twice.cu)
        set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
        target_include_directories(kernels PRIVATE "my headers")
        target_compile_options(kernels PRIVATE -Wall --use_fast_math)
        add_executable(lab main.cpp)
        target_link_libraries(lab kernels CUDA::cudart CUDA::curand)""",
    "my headers/twice.h": "__device__ int twice(int);",
    "twice.cu": "__device__ int twice(int x) { return 2 * x; }",
    "show.cu": """#include "twice.h"
        __global__ void show() { printf("%d", twice(21)); }
        void run() { show<<<1, 1>>>(); }""",
    "main.cpp": """#include <cuda_runtime.h>
        void run();
        int main() { run(); return cudaDeviceSynchronize(); }""",
}
COUNT = """__device__ int totals[256];
    __global__ void count() { totals[0] += 1; }
    void run() { count<<<1, 32>>>(); }"""
MAKEFILE = """NVCC ?= nvcc
lab: count.o main.cpp
\t$(CXX) $^ -L/opt/absent/lib64 -lcudart -o $@
count.o: count.cu
\t$(NVCC) -O3 -arch=sm_80 -c $<
"""
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.18)
    project(lab CXX CUDA)
    set(CMAKE_CUDA_ARCHITECTURES native)
    find_package(CUDAToolkit REQUIRED)
    add_executable(lab main.cpp count.cu)
    target_link_libraries(lab CUDA::cudart)"""


class BuildsTest(ProgramTest):
    program = NVCC_CPU

    def logged(self, *arguments, status, **variables):
        """What the build says, and the lines of its log."""
        log = self.dir / self.write("log", "")
        env = {"CUDA_LABS_BUILD_LOG": str(log), "NVCC": "none", **variables}
        said = self.run_program(*arguments, status=status, env=env).stderr
        return said, [line.split("\t") for line in log.read_text().splitlines()]

    def script(self, name, text):
        path = self.dir / self.write(name, f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return str(path)

    @slow
    @unittest.skipUnless(shutil.which("cmake"), "there is no cmake")
    def test_cmake_takes_it_for_nvcc(self):
        (self.dir / "my headers").mkdir()
        for name, text in CMAKE_PROJECT.items():
            self.write(name, text + "\n")
        how = {"program": shutil.which("cmake"), "env": {"MAKEFLAGS": None, "CUDA_LABS_BUILD_LOG": "log"}}
        self.run_program("-B", "build", f"-DCMAKE_CUDA_COMPILER={NVCC_CPU}", **how)
        self.assertEqual(list(self.dir.rglob("log")), [], "CMake's probes are not the user's sources")
        self.run_program("--build", "build", **how)
        self.assertEqual(self.run_program(program=self.dir / "build" / "lab").stdout, "42")

    def test_a_makefile_is_checked_as_it_stands(self):
        self.write("count.cu", COUNT)
        self.write("main.cpp", CMAKE_PROJECT["main.cpp"])
        self.write("Makefile", MAKEFILE)
        env = {"MAKEFLAGS": None, "NVCC": None}
        self.assertNotIn("warning", self.run_program("--check", "--", "make", env=env).stderr)
        said = self.run_program(program=self.dir / "lab", status=1).stderr
        self.assertIn("count.cu:2: error: race on global memory", said)
        for words in [], ["-B", "count.o", f"NVCC={NVCC_CPU}"]:
            self.assertIn(
                "compiled nothing", self.run_program("--profile", "--", "make", *words, env=env).stderr
            )
        said = self.run_program("--check", "--", "make", "absent", status=2, env=env).stderr
        self.assertNotIn("no fault of the source", said)
        self.assertIn("there is no 'mkae'", self.run_program("--", "mkae", status=1).stderr)

    @slow
    @unittest.skipUnless(shutil.which("cmake"), "there is no cmake")
    def test_a_cmake_project_is_profiled_as_it_stands(self):
        self.write("count.cu", COUNT.replace("[0]", "[8 * threadIdx.x]"))
        self.write("main.cpp", CMAKE_PROJECT["main.cpp"])
        self.write("CMakeLists.txt", CMAKE_LISTS)
        self.run_program("--profile", "--", "cmake", "-B", "build", env={"MAKEFLAGS": None})
        self.run_program("--build", "build", program=shutil.which("cmake"), env={"MAKEFLAGS": None})
        self.assertRegex(
            self.run_program(program=self.dir / "build" / "lab").stdout, r"(?s)count.cu:2.* 32.0 sectors"
        )

    def test_the_graders_stand_in_drops_only_the_card_and_the_host_compiler(self):
        env = {
            "CUDA_LABS_EXECUTOR": str(ROOT / "executor"),
            "CUDA_LABS_NVCC": self.script("real", 'printf "[%s]" "$@"'),
            "CUDA_LABS_GENCODE": "-arch sm_90",
        }
        self.write("more", '-I"my headers" --gpu-architecture=sm_35\n')
        words = "-G --profile -ccbin /old -gencode arch=compute_80,code=sm_80 -Xcompiler -G"
        words += " --options-file more -lineinfo -new a.cu"
        self.assertEqual(
            self.run_program(*words.split(), program=STAND_IN, env=env).stdout,
            "[-arch][sm_90][-Xcompiler][-G][-I][my headers][-lineinfo][-new][a.cu]",
        )

    def test_the_log_has_both_compilers_answers_for_each_source(self):
        self.write("right.cu", "")
        self.write("sort.cu", "#include <cub/cub.cuh>\n")
        lack, error = "CUB (cub/cub.cuh)", "sort.cu(2): error: expected a ;"
        for nvcc, status, answer in (
            ("exit 0", 3, ["0", ""]),
            (f'case "$*" in *sort.cu) echo "{error}"; exit 2;; esac', 1, ["2", error]),
            ('case "$*" in *right.cu) ;; *) echo "fatal: a broken toolkit"; exit 1;; esac', 3, ["", ""]),
            (
                'case "$*" in *sort.cu) echo "fatal error: cub/cub.cuh: No such file"; exit 1;; esac',
                3,
                ["", ""],
            ),
        ):
            with self.subTest(nvcc):
                real = self.script("real", nvcc)
                said, lines = self.logged(
                    "-c", "right.cu", "sort.cu", status=status, CUDA_LABS_REAL_NVCC=real
                )
                self.assertEqual(
                    lines, [["right.cu", "0", "0", "", ""], ["sort.cu", str(status), *answer, lack]]
                )
                self.assertIn(error if status == 1 else "needs a real GPU", said)

    @unittest.skipUnless(HAS_NVCC, "there is no nvcc to ask")
    def test_what_nvcc_rejects_too_is_a_mistake(self):
        self.write("lab.cu", "void f() { cudaMemcpyPeer(0, 0, 0, 0, 0) }\n")
        said = self.run_program("-c", "lab.cu", status=1).stderr
        self.assertRegex(said, r"lab\.cu\(1\): error")

    def test_a_wide_encoding_is_named(self):
        self.write("lab.cu", '#include "wide.h"\n')
        for name, encoding in ("wide.cu", "utf-16"), ("wide.cu", "utf-16-be"), ("wide.h", "utf-16"):
            with self.subTest(name=name, encoding=encoding):
                (self.dir / name).write_text("#include <stdio.h>\r\nint answer = 42;\r\n", encoding=encoding)
                said, _ = self.logged("-c", "lab.cu" if name == "wide.h" else name, status=1)
                self.assertRegex(said, rf"\Anvcc-cpu: (\./)?{name} is saved as UTF-16.*\n\Z")

    def test_the_machines_faults_are_not_the_sources(self):
        self.write("lab.cu", "int main() {}\n")
        said, lines = self.logged("lab.cu", status=2, CXX="absent++", NVCC_CCBIN=None)
        self.assertEqual(
            lines, [["", "2", "", "", "no C++ compiler: 'absent++' does not run (see `cuda-labs doctor`)"]]
        )
        said, _ = self.logged("lab.cu", status=2, TMPDIR=str(self.dir / "absent"))
        self.assertIn("set TMPDIR", said)
        for room in 0, 100_000:
            with self.subTest(room=room):

                def fill(room=room):
                    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

                self.assertIn(
                    "no room to build in", self.run_program("lab.cu", status=2, preexec_fn=fill).stderr
                )

    def test_an_output_that_cannot_be_written_needs_no_gpu(self):
        self.write("lab.cu", "int main() {}\n")
        self.assert_refused("-c", "lab.cu", "-o", "absent/lab.o", status=1, saying="no directory absent")

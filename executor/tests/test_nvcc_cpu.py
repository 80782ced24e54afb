"""scripts/nvcc-cpu, used as a student's Makefile and a grader use it."""

import os
import shlex
import subprocess
import unittest
from pathlib import Path

from programs import IS_ARM, ROOT, ProgramTest, has_headers, slow

NVCC_CPU = ROOT / "scripts" / "nvcc-cpu"
CXX = os.environ.get("CXX") or "c++"
HAS_NVCC = (
    subprocess.run([ROOT / "scripts" / "where", "nvcc"], capture_output=True, check=False).returncode == 0
)
CPU_INFO = Path("/proc/cpuinfo")
HAS_FMA = IS_ARM or (CPU_INFO.exists() and " fma " in CPU_INFO.read_text())

# The shape of the video assignment's: the host compiler links, and knows CUDA only by CUDA_ROOT.
MAKEFILE = """
CUDA = nvcc
GENCODE = --generate-code arch=compute_80,code=sm_80
CUDA_FLAGS = -I"$(CUDA_ROOT)/include" -L"$(CUDA_ROOT)/lib64" -lcudart
program: driver.cpp kernel.o
\t$(CXX) -std=c++11 -Wall -Wextra -Wshadow -Werror $(CUDA_FLAGS) $^ -o $@
kernel.o: kernel.cu
\t$(CUDA) -std=c++11 -O2 -Xcompiler "-Wall -Werror" $(GENCODE) -I "my headers" -DSCALE=3 -MMD -c $<
"""
HEADER = """
extern __shared__ int ring[];
template <class T> __global__ void reverse(T* v) {
    ring[threadIdx.x] = v[threadIdx.x];
    __syncthreads();
    v[threadIdx.x] = SCALE * ring[blockDim.x - 1 - threadIdx.x];
}
#define LAUNCH(kernel, ...) kernel << <1, 40, 160, stream>> > (__VA_ARGS__)
"""
KERNEL = """#include <cuda.h>
#include "reverse.cuh"
void run(int* v, cudaStream_t stream) { LAUNCH(reverse, v); }
"""
DRIVER = """#include <cuda_runtime.h>
#include <cstdio>
void run(int* v, cudaStream_t stream);
int main() {
    int* v;
    cudaStream_t stream;
    cudaMallocManaged(&v, 160);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    for (int i = 1; i < 40; ++i) v[i] = i;
    run(v, stream);
    printf("%d %d %s", v[0], v[39], cudaGetErrorName(cudaStreamSynchronize(stream)));
}
"""
OVERRUNS = """__global__ void overrun(char where, int* global, int n) {
    __shared__ int fixed[8];
    extern __shared__ int sized[];
    __syncthreads();
    if (where == 'g') global[n] = 1;
    if (where == 'f') fixed[n] = 1;
    if (where == 's') sized[n] = 1;
    if (where == 'a') *(float4*)(global + n - 7) = make_float4(1, 2, 3, 4);
    global[0] = fixed[0];
}
int main(int, char** argv) {
    int* global;
    cudaMalloc(&global, 32);
    overrun<<<1, 2, 32>>>(argv[1][0], global, atoi(argv[2]));
}
"""
GROUPS = "#include <cooperative_groups.h>\nusing namespace cooperative_groups;"
# All that is amiss here passes under a bare nvcc.
HABITS = """#include <device_functions.h>
#include "mma.h"
#if !defined(__DRIVER_TYPES_H__) || !defined(__CUDA_RUNTIME_H__)
#error helper_cuda.h would leave out checkCudaErrors
#endif
#ifdef __CUDACC__
__global__ void show() {
    int sum = threadIdx.x;
    if (sum < 4) sum += __shfl_down(sum, 1, 4), sum += __ballot(1);
    if (threadIdx.x == 2) printf("%d ", sum);
}
#endif
int launch() { show<<<1, 32>>>(); cudaThreadSynchronize(); }
int main() {
    launch();
    printf("%c %d", toupper(*new (malloc(1)) char(LETTER)), std::numeric_limits<char>::digits > OWN);
}
"""
DIFFERENCES = """__host__ __device__ int lane() {
#ifdef __CUDA_ARCH__
    int id; asm("mov.u32 %0, %%laneid;" : "=r"(id)); return id;
#else
    return 0;
#endif
}
__global__ void k(int* out, float dark, int count) {
    out[0] = (unsigned char)dark;
    out[1] = 1u << count;
    out[2] = lane();
}
int main(int argc, char**) {
    int* out;
    cudaMalloc(&out, 12);
    out[0] = (unsigned char)(-20.0f * argc) + lane();  // the host's own are no news
    k<<<4, 4>>>(out, -20, 32);
}
"""
FUSED = """__global__ void square(float x) { printf("%a ", x * x - 1); }
float in_cpp_file(float x);
int main(int argc, char**) {
    const float x = argc + 1.0f / 8192;
    square<<<1, 1>>>(x);
    printf("%a %a", x * x - 1, in_cpp_file(x));
}
"""
CHARS = """__global__ void halve(char c) { printf("%d ", c / 2); }
int main(int argc, char**) { halve<<<1, 1>>>(199 + argc); printf("%d", char(199 + argc) < 0); }
"""


class NvccCpuTest(ProgramTest):
    program = NVCC_CPU

    def build(self, source, *options, **how):
        return self.run_program(self.write("lab.cu", source), *options, **how)

    def run_built(self, *arguments, **how):
        return self.run_program(*arguments, program=self.dir / "a.out", **how)

    @slow
    def test_a_starter_style_makefile_builds_through_a_link_on_the_path(self):
        (self.dir / "my headers").mkdir()
        (self.dir / "bin").mkdir()
        (self.dir / "bin" / "nvcc-cpu").symlink_to(NVCC_CPU)
        files = {
            "Makefile": MAKEFILE,
            "my headers/reverse.cuh": HEADER,
            "kernel.cu": KERNEL,
            "driver.cpp": DRIVER,
        }
        for name, text in files.items():
            self.write(name, text)
        env = {"PATH": f"{self.dir}/bin:{os.environ['PATH']}", "XDG_CACHE_HOME": str(self.dir / "a cache")}

        # Two at once on an empty cache, as when a class is graded.
        racers = [
            subprocess.Popen(
                [NVCC_CPU, "--cuda-root"], env={**os.environ, **env}, stdout=subprocess.PIPE, text=True
            )
            for _ in range(2)
        ]
        first, second = (racer.communicate()[0].rstrip("\n") for racer in racers)
        self.assertEqual(first, second)
        self.assertEqual(len(list(Path(first).parent.iterdir())), 2, "one build, and the link to it")
        self.assertIn("release", self.run_program("--version", program=Path(first) / "bin/nvcc").stdout)

        make = f"make CUDA=nvcc-cpu CUDA_ROOT={shlex.quote(first)} CXX={shlex.quote(CXX)}"
        self.run_program("-c", make, program="/bin/sh", env={**env, "MAKEFLAGS": None})
        self.assertEqual(self.run_program(program=self.dir / "program").stdout, "117 0 cudaSuccess")
        self.assertRegex(self.read("kernel.d"), r"(?s)^kernel\.o: kernel\.cu .*reverse\.cuh")

    def test_the_users_language_does_not_build_the_runtime_anew(self):
        if not Path("/usr/share/i18n/locales/en_US").exists():
            self.skipTest("another locale: Debian's `locales` is not installed")
        self.run_program("-i", "en_US", "-f", "ISO-8859-1", self.dir / "en_US", program="/usr/bin/localedef")
        plain, english = (
            self.run_program("--cuda-root", env={"LOCPATH": str(self.dir), "LC_ALL": name}).stdout
            for name in ("C", "en_US")
        )
        self.assertEqual(plain, english)

    def test_sources_and_objects_mix(self):
        self.write("half.cpp", "__device__ __noinline__ int twice(int x) { return 2 * x; }\n")
        self.write("plain.cc", "int min(int, int) { return 21; }\nint given() { return min(1, 2); }\n")
        self.run_program("-x", "cu", "-dc", "half.cpp", "-arch=sm_60", "-Xptxas", "-v")
        source = """__device__ int twice(int); int given();
            __global__ void show(int x) { printf("%d" R"( k<<<1, 1>>>() )", twice(x)); }
            int main() { if (1'0 > '"') return 1; else ::show<<<1, 1>>>(given()); }"""
        options = "-gencode=arch=compute_80,code=sm_80 --gpu-architecture sm_80 -rdc=true -lcublas -lm -run"
        self.assertEqual(
            self.build(source, "half.o", "plain.cc", *options.split()).stdout, "42 k<<<1, 1>>>() "
        )

    def test_what_nvcc_lets_pass_runs(self):
        (self.dir / "own").mkdir()
        self.write("own/device_functions.h", "#define LETTER 'q'\n")
        self.write("mma.h", "#define OWN 1\n")
        self.assertEqual(self.build(HABITS, "-I", "own", "-run").stdout, "20 Q 1")

    def test_a_real_toolkit_on_the_include_path_lends_nothing(self):
        (self.dir / "toolkit").mkdir()
        self.write("toolkit/cuda_runtime_api.h", "#error the real one\n")
        self.write("toolkit/mma.h", "")
        source = "#include <cuda_runtime_api.h>\n"
        self.build(source, "-Itoolkit", "-c")
        self.assertIn(
            "tensor cores",
            self.build(source + "#include <mma.h>", "-Itoolkit", "-c", status=3, env={"NVCC": "none"}).stderr,
        )

    @unittest.skipUnless(HAS_NVCC, "there is no nvcc to ask")
    def test_a_source_that_nvcc_accepts_has_no_mistake(self):
        source = "__global__ void k(long long* p) { *p = sizeof(cudaUUID_t); }"
        said = self.build(source, "-c", status=3).stderr
        self.assertRegex(said, r"\Anvcc-cpu: needs a real GPU: lab\.cu: nvcc accepts it.*cudaUUID_t.*\n\Z")

    @unittest.skipUnless(HAS_FMA, "this CPU cannot fuse")
    def test_only_kernels_fuse_and_not_if_told_not_to(self):
        if IS_ARM and "clang" in CXX:
            self.skipTest("fused kernels: on Arm, clang would fuse the host's code too")
        self.write("more.cpp", "float in_cpp_file(float x) { return x * x - 1; }")
        for options, in_kernel in ([], 2**-12 + 2**-26), (["--fmad=false"], 2**-12):
            self.build(FUSED, "more.cpp", *options)
            printed = map(float.fromhex, self.run_built().stdout.split())
            self.assertEqual(list(printed), [in_kernel, 2**-12, 2**-12])

    def test_clock_counts_cycles_in_a_kernel_and_the_process_time_on_the_host(self):
        self.build("""__global__ void k() { long a = clock64(), b = clock();
                printf("%d", a <= b && b <= clock64()); }
            int main() { k<<<1, 1>>>(); printf("%d", clock() < 100 * CLOCKS_PER_SEC); }""")
        self.assertEqual(self.run_built().stdout, "11")

    def test_char_is_signed(self):
        self.build(CHARS)
        self.assertEqual(self.run_built().stdout, "-28 1")

    def test_sanitize_names_the_line_of_a_bad_access(self):
        self.build(OVERRUNS, "--sanitize")
        for where, line in ("g", 5), ("f", 6), ("s", 7), ("a", 8):
            with self.subTest(where):
                if where == "a" and "clang" in CXX:
                    self.skipTest("a misaligned float4: clang 14 does not check the copy of a struct")
                self.assertEqual(self.run_built(where, 7).stderr, "")
                self.assertIn(f"lab.cu:{line}", self.run_built(where, 8, status=1).stderr)

    def test_each_line_that_may_differ_from_a_gpu_is_named_once(self):
        said = self.build(DIFFERENCES, "-run").stderr
        self.assertEqual(
            [line.split()[:5] for line in said.splitlines()],
            [
                [f"lab.cu:{line}:", "warning:", "a", "kernel", deed]
                for line, deed in ((9, "turns"), (10, "shifts"), (3, "takes"))
            ],
        )

    def test_a_pointer_to_host_memory_is_warned_of(self):
        source = """__global__ void k(int* p) { *p = 1; }
            int main() { int on_the_stack; k<<<1, 1>>>(&on_the_stack); }"""
        self.build(source)
        self.assertIn("not from cudaMalloc", self.run_built().stderr)

    def test_what_the_executor_lacks_is_named_in_one_line(self):
        for source, saying in (
            ("#include <cub/cub.cuh>", "CUB"),
            ("#include <cublas_v2.h>", "cuBLAS"),
            (f"{GROUPS} void f() {{ this_cluster().sync(); }}", "this_cluster"),
            (f"{GROUPS} void f() {{ tiled_partition<64>(this_thread_block()); }}", "several_warps"),
            ("texture<float, 2> image;", "textures"),
            (
                '__global__ void k(int* p) { asm volatile(\n"mov.u32 %0, %%laneid;" : "=r"(*p)); }',
                "inline PTX",
            ),
            ("void f() { cudaMemcpyPeer(0, 0, 0, 0, 0); }", "cudaMemcpyPeer"),
            ("int f(cudaDeviceProp p) { return p.maxSurface1D; }", "runtime structure"),
        ):
            with self.subTest(saying):
                said = self.build(source, "-c", status=3, env={"NVCC": "none"}).stderr
                self.assertRegex(said, rf"\Anvcc-cpu: needs a real GPU: lab\.cu uses .*{saying}.*\n\Z")

    def test_a_missing_library_is_named_with_a_way_to_get_it(self):
        nowhere = {"THRUST_ROOT": "/nonexistent", "CURAND_ROOT": "/nonexistent", "CPATH": None}
        for header, package in ("thrust/sort.h", "libthrust-dev"), ("curand_kernel.h", "libcurand-dev"):
            said = self.build(f"#include <{header}>", "-c", status=2, env=nowhere).stderr
            self.assertRegex(said, rf"(?s)lab\.cu includes .*{header}.*install .*{package}")

    @unittest.skipUnless(has_headers("curand"), "NVIDIA's headers for cuRAND")
    def test_curands_host_functions_need_a_gpu(self):
        source = (
            "#include <curand.h>\nvoid f(curandGenerator_t* g) { curandCreateGenerator(g, CURAND_RNG_TEST); }"
        )
        self.assertIn("cuRAND's host functions", self.build(source, "-c", status=3).stderr)

    @slow
    def test_a_mistake_is_the_authors_own_and_keeps_its_line(self):
        start = "// asm, cudaGraph_t, thrust\n__global__ void k() {}\nvoid f() { k<<<1,\n1>>>(); }\n"
        for mistake in (
            "void g() { cudaMemcopy(); __syncthread(); }",
            '#include "absent.h"',
            "void g() { k<<<1, 1>>>(5); }",
            "__device__ void g(float* x) { atomicMax(x, 1.0f); }",
        ):
            with self.subTest(mistake):
                self.assertIn("lab.cu:5", self.build(start + mistake, "-c", status=1).stderr)

    def test_a_wrong_command_line_is_explained(self):
        self.write("lab.cu", "int main() {}\n")
        for arguments, saying in (
            ([], "no input"),
            (["absent.cu"], "absent.cu"),
            (["lab.cu", "-o"], "needs a value"),
            (["lab.cu", "-Wall"], "-Xcompiler"),
            (["lab.cu", "-o", "./lab.cu"], "both an input and the output"),
            (["lab.cu", "-ccbin", "absent++"], "absent++"),
        ):
            with self.subTest(arguments):
                self.assert_refused(*arguments, status=1, saying=saying)

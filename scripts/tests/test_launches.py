"""Which launches of a student's program the sweep counts, and what it takes for a failed test."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from cuda_labs.assignment import SCRIPTS
from cuda_labs.handin.self_report import reported_failure
from cuda_labs.sweep.launches import LOG_VARIABLE, read_launches, with_timed_launches
from cuda_labs.sweep.one_result import Cover, one_result
from cuda_labs.sweep.subject import Wrong

PROGRAM = """
#include <algorithm>
#include <cstdlib>
const int N = 16, T = 4;
struct Matrix { float* cells; long width; };
__constant__ int offset;
__global__ void wake() {}
__global__ void product(const float* a, float* c, int top, int from, int to, bool adds, int* unused = NULL) {
    int row = top + blockIdx.y * T + threadIdx.y, column = blockIdx.x * T + threadIdx.x;
    float sum = adds ? c[row * N + column] : 0;
    for (int k = from + offset; k < to + offset; k++) sum += a[row * N + k] * a[k * N + column];
    c[row * N + column] = sum;
}
template <class Number> __global__ void step(Matrix m, Number by) { m.cells[1] += by; }
float* ones() {
    float host[N * N], *device;
    std::fill(host, host + N * N, 1);
    cudaMalloc(&device, sizeof host);
    cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
    return device;
}
int main(int, char** argv) {
    float *a = ones(), *c = ones();
    const dim3 all(N / T, N / T), row(N / T), block(T, T);
    switch (atoi(argv[1])) {
%s
    }
    return cudaGetLastError();
}
"""
CLEAR = "cudaMemset(c, 0, 4 * N * N);"
WHOLE = "product<<<all, block>>>(a, c, 0, 0, N, false, NULL);"
ROWS = "for (int top = 0; top < N / T;) product<<<row, block>>>(a, c, T * top++, 0, N, false);"
STEPS = CLEAR + "for (int k = 0; k < N; k += T) product<<<all, block>>>(a, c, 0, k, k + T, true);"
THRICE = "for (int again = 0; again < 3; again++) { %s }"
SCAN = "for (int by = 1; by < 8; by *= 2) step<<<1, block>>>(Matrix{c, N}, by);"
PRODUCT, PHASES = Cover(16, 25, every_kernel=True), Cover(16, 16, every_kernel=False)
# The launches, and the places among them of those that count.
CASES = [
    (WHOLE, PRODUCT, [0]),
    (THRICE % WHOLE, PRODUCT, [2]),
    (THRICE % (CLEAR + WHOLE), PRODUCT, [2]),
    (THRICE % f"c = ones(); {WHOLE}", PRODUCT, [2]),
    (f"wake<<<1, 32>>>(); {WHOLE}", PRODUCT, [1]),
    (f"product<<<1, block>>>(a, c, 0, 0, T, false);\n{WHOLE}", PRODUCT, [1]),
    (ROWS, PRODUCT, [0, 1, 2, 3]),
    (THRICE % ROWS, PRODUCT, [8, 9, 10, 11]),
    (f"product<<<1, 1>>>(a, c, 0, 0, 1, false);\n{ROWS}", PRODUCT, [1, 2, 3, 4]),
    (
        "product<<<row, block>>>(a, c, 0, 0, N, false);\n"
        "product<<<dim3(4, 3), block>>>(a, c, T, 0, N, false);",
        PRODUCT,
        [0, 1],
    ),
    (STEPS, PRODUCT, [0, 1, 2, 3]),
    (THRICE % STEPS, PRODUCT, [8, 9, 10, 11]),
    (THRICE % (WHOLE + SCAN), PHASES, [8, 9, 10, 11]),
    (THRICE % f"c = ones(); {ROWS}", PRODUCT, None),
    (f"product<<<all, block>>>(a, c, 0, 0, T, false);\n{WHOLE}", PRODUCT, None),
    ("for (int strip = 0; strip < 4; strip++) product<<<row, block>>>(a, c, 0, 0, N, false);", PRODUCT, None),
    (
        "for (int k = 0; k < N; k += T) cudaMemcpyToSymbol(offset, &k, 4),"
        "product<<<all, block>>>(a, c, 0, 0, T, true);",
        PRODUCT,
        None,
    ),
]
SOURCE = PROGRAM % "\n".join(f"case {number}: {case[0]} break;" for number, case in enumerate(CASES))


class Launches(unittest.TestCase):
    def test_one_result_is_counted_once_and_whole(self):
        with tempfile.TemporaryDirectory() as name:
            source, program = Path(name, "main.cu"), Path(name, "main")
            source.write_bytes(with_timed_launches(source.name, SOURCE.encode()))
            subprocess.run([SCRIPTS / "nvcc-cpu", "-O0", source, "-o", program], check=True)
            for number, (code, cover, expected) in enumerate(CASES):
                with self.subTest(code):
                    log = Path(name, f"{number}.tsv")
                    variables = {**os.environ, LOG_VARIABLE: str(log)}
                    subprocess.run([program, str(number)], env=variables, check=True)
                    launches = read_launches(log)
                    if expected is None:
                        self.assertRaisesRegex(Wrong, "cannot tell", one_result, launches, cover)
                    else:
                        self.assertEqual(one_result(launches, cover), [launches[at] for at in expected])


class SelfReport(unittest.TestCase):
    def test_a_count_of_nothing_is_no_failure(self):
        for line in (
            "0 failed",
            "12 passed, 0 failed",
            "12 passed 0 failed",
            "Result: 0 of 4096 elements do not match",
            "0/5 tests failed",
            "Failed: 0",
            "failed tests = 0, passed = 3",
            "No tests failed.",
            "none of the checks failed",
            "errors: 0",
        ):
            self.assertEqual(reported_failure(f"N = 8\n{line}\n"), "")

    def test_a_failure_is_quoted(self):
        for line in (
            "Test FAILED",
            "10 failed",
            "0 passed, 3 failed",
            "0 passed and failed",
            "Test 0 failed",
            "row 0 does not match",
            "failed: 0.5 != 1",
            "Failed: 0, 3 is wrong",
            "Failed: 03",
            "0 failed on the CPU, 2 failed on the GPU",
        ):
            self.assertEqual(reported_failure(f"N = 8\n  {line}\n"), line)

"""`cuda-labs debug`, with a real gdb that reads its commands from a pipe."""

import shutil
import subprocess
import unittest

from programs import ROOT, ProgramTest

SOURCE = """#include <cstdio>
__device__ int twice(int v) {
    return 2 * v;
}
__global__ void mirror(int* out, const int* in, int step, int spare) {
    __shared__ int tile[64];
    const int t = threadIdx.y * 8 + threadIdx.x, i = blockIdx.x * 64 + t;
    tile[t] = twice(in[i]);
    __syncthreads();
    int sum = tile[63 - t];
    for (int k = 0; k < 3; k++)
        sum += in[i + k * step];
    atomicAdd(&out[i], sum);
    if (t == 5 && spare) out[spare] = i;
}
int main() {
    int host[192], *in, *out, step = 0, spare = 0;
    if (scanf("%d %d", &step, &spare) != 2) step = spare = 0;
    for (int i = 0; i < 192; i++) host[i] = i;
    cudaMalloc(&in, sizeof host), cudaMalloc(&out, sizeof host), cudaMemset(out, 0, sizeof host);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    mirror<<<3, dim3(8, 8)>>>(out, in, step, spare);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
}
"""
WHO = 'printf "who %d %d %d\\n", blockIdx.x, threadIdx.x, threadIdx.y'


@unittest.skipUnless(shutil.which("gdb"), "there is no gdb")
class DebugTest(ProgramTest):
    program = ROOT / "scripts" / "cuda-labs"

    def debug(self, *options, commands=(), typed="", status=0):
        files = "--input", self.write("typed", typed), self.write("my lab.cu", SOURCE)
        done = self.run_program(
            "debug", *options, *files, input="\n".join(commands), status=status, stderr=subprocess.STDOUT
        )
        self.assertNotIn("Traceback", done.stdout)
        return done.stdout

    def test_stepping_stays_in_the_thread_and_in_its_code(self):
        commands = [WHO, "step", "finish", "break 13", "next", "next", "p tile[63]", "continue", "p sum", WHO]
        commands += ["backtrace", *["step"] * 4]
        output = self.debug("--at", "my lab.cu:8", "--block", "1", "--thread", "6,2", commands=commands)
        self.assertEqual(output.count("who 1 6 2"), 2, output)
        # Its i is 64 + 22, and the thread that fills tile[63] runs in another warp.
        self.assertRegex(output, rf"(?s)twice \(v=86\).*= {2 * 127}\n.*= {2 * (64 + 41) + 3 * 86}\n")
        self.assertRegex(output, r"(?s)The thread has returned.*\n23\s+cudaMemcpy\(host")
        self.assertNotRegex(output, r"cuda_host|\.h:\d")

    def test_an_overrun_stops_in_the_turn_that_makes_it(self):
        output = self.debug(commands=[WHO, "p k", "next", WHO], typed="1 0")
        self.assertRegex(
            output, r"(?s)thread \(6,7\) of block 2 reads.*\n12\s+sum.*who 2 6 7.*= 2\n.*who 2 6 7"
        )

    def test_a_race_stops_at_its_write_though_a_later_thread_shows_it(self):
        output = self.debug(commands=[WHO], typed="0 100")
        self.assertRegex(output, r"(?s)thread \(5,0\) of block 0 writes `out\[100\]`.*\n14\s+if.*who 0 5 0")

    def test_a_right_program_stops_at_its_kernel(self):
        output = self.debug("--block", "2", commands=["backtrace", WHO])
        self.assertRegex(output, r"(?s)no error to stop at.*#0 +mirror.*who 2 0 0")

    def test_a_place_that_is_not_there_is_named(self):
        self.assertIn(
            "thread (8,0,0) never came", self.debug("--at", "my lab.cu:8", "--thread", "8", status=4)
        )
        self.assertIn("cannot stop at other.cu:8", self.debug("--at", "other.cu:8", status=2))
        self.assertIn("not a place such as", self.debug("--at", "8", status=2))

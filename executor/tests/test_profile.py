"""`cuda-labs profile`: Nsight Compute's counts, and the sentences on waste."""

import csv
import json
from pathlib import Path

from programs import ROOT, ProgramTest

CASES = Path(__file__).parent / "watched"

WASTEFUL = """__global__ void by_column(const float* in, float* out, int* count) {
    __shared__ float tile[32][32];
    const int x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[x * 512 + y];
    __syncthreads();
    out[y * 32 + x] = tile[x][y];
    atomicAdd(count, 1);
}
__global__ void sparse(float* out) {
    if (threadIdx.x < 4) out[threadIdx.x + SHIFT] = 0;
}
int main() {
    float *in, *out;
    int* count;
    cudaMalloc(&in, 1 << 16); cudaMalloc(&out, 4096); cudaMalloc(&count, 4);
    cudaMemset(in, 0, 1 << 16); cudaMemset(count, 0, 4);
    for (int i = 0; i < 2; i++) by_column<<<1, dim3(32, 32)>>>(in, out, count);
    sparse<<<1, 40>>>(out);
}
"""


class ProfileTest(ProgramTest):
    program = ROOT / "scripts" / "cuda-labs"

    def profile(self, *words, status=0):
        done = self.run_program("profile", "--json", "out.json", *words, status=status)
        return done, json.loads(self.read("out.json"))["kernels"]

    def test_the_counts_are_nsight_computes(self):
        _, kernels = self.profile(CASES / "traffic.cu")
        measured = list(csv.DictReader((CASES / "traffic.csv").read_text().splitlines()))
        self.assertEqual(len(kernels), len(measured))
        for kernel, row in zip(kernels, measured):
            with self.subTest(name := row.pop("name")):
                self.assertEqual(kernel["name"].partition("<")[0], name.partition("<")[0])
                if (
                    name == "tree"
                ):  # nvcc turns its `if` into a predicate, so a warp with no active lane counts too
                    del row["shared_load_requests"], row["shared_store_requests"]
                self.assertEqual({key: str(kernel[key]) for key in row}, row)
                self.assertEqual({key: str(sum(line[key] for line in kernel["lines"])) for key in row}, row)

    def test_each_waste_is_explained_under_its_line(self):
        done, (first, second) = self.profile("-DSHIFT=0", self.write("lab.cu", WASTEFUL))
        text = " ".join(done.stdout.split())
        for saying in (
            r"lab.cu:4: [^>]*-> Neighbouring threads are 2048 bytes apart, [^>]* 32 sectors where 4 ",
            r"lab.cu:6: [^>]*-> [^>]* same banks, [^>]* 32 wavefronts where 1 would do; pad each row",
            r"lab.cu:7: [^>]*-> 32 lanes meet at one address",
            r"A block of 40 threads leaves 24 of a warp's 32 lanes empty",
            r"A grid of 1 block cannot fill",
            r"12% of lanes active -> Most lanes",
        ):
            self.assertRegex(text, saying)
        self.assertEqual(
            [(kernel["name"], kernel["launches"]) for kernel in (first, second)],
            [("by_column", 2), ("sparse", 1)],
        )
        load = next(line for line in first["lines"] if line["line"] == 4)
        self.assertEqual(
            (load["file"], load["global_load_requests"], load["global_load_sectors"]), ("lab.cu", 64, 2048)
        )

    def test_a_program_that_fails_is_profiled_and_does_not_pass(self):
        source = WASTEFUL.replace("40>>>(out);", "40>>>(out); return 9;")
        done, kernels = self.profile("-DSHIFT=0", self.write("lab.cu", source), status=4)
        self.assertIn("the program failed with exit status 9", done.stderr)
        self.assertEqual((json.loads(self.read("out.json"))["exit_status"], len(kernels)), (9, 2))

    def test_a_faulty_program_gets_findings_and_no_profile(self):
        done, kernels = self.profile("-DSHIFT=1021", self.write("lab.cu", WASTEFUL), status=1)
        self.assertIn("lab.cu:10: error: write outside", done.stderr)
        self.assertEqual((done.stdout, kernels), ("", []))

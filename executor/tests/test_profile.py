"""`cuda-labs profile`: a GPU's counts, and the advice."""

import csv
import json
import re
from pathlib import Path

from cuda_labs.needs import find_nvcc
from cuda_labs.profile.occupancy import CARDS, Occupancy
from programs import ROOT, ProgramTest

CASES = Path(__file__).parent / "watched"
WITHOUT_NVCC = {"NVCC": "none"}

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

COPIES = """#include <vector>
__global__ void step(int* table, int* in, int* out) { out[threadIdx.x] = in[threadIdx.x] + *table; }
__global__ void wait_for(int* flag) {
    if (threadIdx.x == 32) *flag = 1;
    while (threadIdx.x == 0 && *flag == 0) __threadfence_block();
}
__global__ void long_loop(int* out) {
    for (int i = 0; i < 1100000; i++) out[threadIdx.x] = i;
}
int main(int count, char**) {
    std::vector<int> table(512, 1), equal(512, 1), state(1024, 7);
    int *on_device, *in, *out;
    cudaMalloc(&on_device, 2048); cudaMalloc(&in, 4096); cudaMalloc(&out, 4096);
    cudaMemcpy(on_device, equal.data(), 2048, cudaMemcpyHostToDevice);
    for (int i = 0; i < 5; i++) {
        cudaMemcpy(on_device, table.data(), 2048, cudaMemcpyHostToDevice);
        cudaMemcpy(in, state.data(), 4096, cudaMemcpyHostToDevice);
        step<<<1, 1024>>>(on_device, in, out);
        cudaMemcpy(in, out, 4096, cudaMemcpyDeviceToDevice);
        cudaMemcpy(state.data(), out, 4096, cudaMemcpyDeviceToHost);
        if (count == 2) state[5] += 1000, table[511]++;
    }
    cudaMemset(in, 0, 4);
    if (count == 3) wait_for<<<1, 64>>>(in);
    if (count == 4) long_loop<<<1, 2>>>(out);
    return cudaDeviceSynchronize();
}
"""


def rows(name):
    return list(csv.DictReader((CASES / name).read_text().splitlines()))


class ProfileTest(ProgramTest):
    program = ROOT / "scripts" / "cuda-labs"

    def profile(self, *words, status=0, env=WITHOUT_NVCC):
        done = self.run_program("profile", "--json", "out.json", *words, status=status, env=env)
        return done, json.loads(self.read("out.json"))["kernels"]

    def test_the_counts_are_nsight_computes(self):
        _, kernels = self.profile(CASES / "traffic.cu")
        measured = rows("traffic.csv")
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

    def test_the_busy_lanes_are_near_nsight_computes(self):
        _, kernels = self.profile(CASES / "lanes.cu")
        measured = {row["name"]: float(row["busy_lanes_percent"]) for row in rows("lanes.csv")}
        misses = {one["name"]: abs(one["busy_lanes_percent"] - measured[one["name"]]) for one in kernels}
        self.assertEqual(misses.keys(), measured.keys())
        # These three are so short that the instructions which find a thread's index count.
        for name, miss in misses.items():
            self.assertLess(miss, 18 if name in ("no_loop", "sum_by_shuffles", "sum_by_one") else 6, name)

        source = (CASES / "lanes.cu").read_text().split("\n")
        branches = {one["name"]: one["idlest_branch"] for one in kernels}
        self.assertIsNone(branches["one_warp"])
        for name, words in ("one_lane", "% 32 == 0"), ("sum_by_one", "!= 0) return"), ("search", "while ("):
            self.assertIn(words, source[branches[name]["line"] - 1])

    def test_the_occupancy_is_an_h100s(self):
        measured = [{key: int(value) for key, value in row.items()} for row in rows("occupancy.csv")]
        for row in measured:
            occupancy = Occupancy(CARDS["h100"], row["threads"], row["shared_bytes"], row["registers"])
            self.assertEqual(occupancy.blocks, row["blocks_per_multiprocessor"], row)

        _, kernels = self.profile("--card", "h100", CASES / "occupancy.cu", env={})
        self.assertEqual([one["shared_bytes"] for one in kernels], [row["shared_bytes"] for row in measured])
        if not find_nvcc():
            self.skipTest("only nvcc counts registers")
        # Each version of nvcc has counts of its own, but the last kernel holds a hundred values.
        self.assertLess(kernels[0]["registers"], 32)
        self.assertGreater(kernels[-1]["registers"], 100)
        self.assertEqual(kernels[-1]["limited_by"], "registers")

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

    def test_textbook_kernels_get_the_textbooks_advice_and_fast_ones_none(self):
        done, kernels = self.profile("--grid-from=user", CASES / "advice.cu")
        marks = re.findall(r"// first: (.*)\nKERNEL\((\w+)", (CASES / "advice.cu").read_text())
        by_name = {kernel["name"]: kernel for kernel in kernels}
        self.assertEqual(len(marks), len(by_name))
        for saying, name in marks:
            with self.subTest(name):
                first = by_name[name]["try_first"]
                self.assertIn(saying, first["message"] if first else "nothing")
                self.assertEqual("pad each row" in str(by_name[name]["advice"]), name == "transpose_tiled")
        self.assertRegex(done.stdout.split("\n\n")[-1], r"^Try first, in product_swapped at \S+: swap")

        reuse = {name: by_name[name]["loads_per_element"] for name in ("add", "product", "product_tiled")}
        self.assertEqual(reuse, {"add": 1, "product": 64, "product_tiled": 64 / 16})
        # Five loads for each cell, of a grid with its border and without its corners.
        self.assertEqual(by_name["stencil"]["loads_per_element"], round(5 * 64**2 / (66**2 - 4), 2))
        hoard = by_name["hoards_shared_memory"]
        keys = "shared_bytes", "registers", "blocks_per_multiprocessor", "limited_by"
        self.assertEqual([hoard[key] for key in keys], [48000, None, 3, "shared memory"])

    def test_copies_are_counted_and_races_do_not_stop_the_profile(self):
        def copied():
            result = json.loads(self.read("out.json"))
            return [result[f"bytes_{key}"] for key in ("to_device", "to_host", "uploaded_again")]

        self.run_program(
            "--check=traffic", self.write("lab.cu", COPIES), program=ROOT / "scripts" / "nvcc-cpu"
        )
        done, (step,) = self.profile("./a.out")
        self.assertEqual(copied(), [6 * 2048 + 5 * 4096, 5 * 4096, 4 * 2048 + 4 * 4096])
        self.assertRegex(done.stdout, r"lab.cu:16: .*\n +-> The data of 4 uploads of 8,192 bytes")
        self.assertIn("Try first, at lab.cu:17: leave the data on the device", done.stdout)
        self.assertEqual(step["loads_per_element"], round(2048 / 1025, 2))  # in each launch

        done, _ = self.profile("--grid-from=tools", "./a.out", "--", "changes")
        self.assertEqual(copied(), [6 * 2048 + 5 * 4096, 5 * 4096, 0])
        self.assertIn("Nothing to try first", done.stdout)
        self.assertNotIn("cannot fill", done.stdout)

        done, kernels = self.profile("./a.out", "--", "with", "race", status=1)
        self.assertIn("error: race on global memory in wait_for", done.stderr)
        self.assertEqual([kernel["name"] for kernel in kernels], ["step", "wait_for"])

        done, (_, long_loop) = self.profile("./a.out", "--", "with", "long", "loop")
        self.assertIn("A thread ran too long to be matched", done.stdout)
        self.assertNotIn("Nothing to try first", done.stdout)
        self.assertIsNone(long_loop["busy_lanes_percent"])

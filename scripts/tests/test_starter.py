"""The starters, unpacked away from the project, and a student's way through them."""

import csv
import json
import os
import re
import shutil
import tarfile
import tempfile
from pathlib import Path

from cuda_labs.assignment import all_assignments
from programs import ROOT, slow
from project_copy import ProjectTest
from test_report import needs_matplotlib

OTHER_MATMUL = """
#include <cstdio>
#define TILE_SIZE 2
const int MATRIX_SIZE = 8;
__global__ void product(float* a, float* b, float* c, int n) {
    __shared__ float x[TILE_SIZE][TILE_SIZE], y[TILE_SIZE][TILE_SIZE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE_SIZE + ty, col = blockIdx.x * TILE_SIZE + tx;
    float sum = 0;
    for (int m = 0; m < n; m += TILE_SIZE) {
        x[ty][tx] = a[row * n + m + tx];
        y[ty][tx] = b[(m + ty) * n + col];
        __syncthreads();
        for (int k = 0; k < TILE_SIZE && k < 8; k++) sum += x[ty][k] * y[k][tx];
        __syncthreads();
    }
    c[row * n + col] = sum;
}
int main() {
    const int n = MATRIX_SIZE, bytes = n * n * sizeof(float);
    float *a = new float[n * n], *c = new float[n * n], *d_a, *d_b, *d_c;
    for (int i = 0; i < n * n; i++) a[i] = 1;
    cudaMalloc(&d_a, bytes), cudaMalloc(&d_b, bytes), cudaMalloc(&d_c, bytes);
    cudaMemcpy(d_a, a, bytes, cudaMemcpyHostToDevice), cudaMemcpy(d_b, a, bytes, cudaMemcpyHostToDevice);
    product<<<dim3(n / TILE_SIZE, n / TILE_SIZE),
              dim3(TILE_SIZE, TILE_SIZE)>>>(d_a, d_b, d_c, n);
    cudaMemcpy(c, d_c, bytes, cudaMemcpyDeviceToHost);
    printf("Size %d\\nTime on the CPU: 1.5 seconds\\nTest PASSED\\n", n);
}
"""


def lines_of(text):
    """Those that are long enough to be somebody's own."""
    return {line for line in map(str.strip, text.splitlines()) if len(line) > 50}


class Starters(ProjectTest):
    @classmethod
    def setUpClass(cls):
        """All are unpacked to one path. Its cache is its own, but for the executor's compiled runtime."""
        home = tempfile.TemporaryDirectory(prefix="mine 'a' ")
        cls.addClassCleanup(home.cleanup)
        cls.home = Path(home.name)
        objects = Path(
            os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cuda-labs/nvcc-cpu-objects"
        )
        (cls.home / "cache/cuda-labs").mkdir(parents=True)
        (cls.home / "cache/cuda-labs" / objects.name).symlink_to(objects)

    def unpack(self, name):
        """Sets self.dir to the starter, and self.solved to our hand-in's sources."""
        built = self.plain_scratch()
        settings = ("NVCC=none", f"BIN={built}", f"STARTER_ARCHIVE={built}/starter.tar.gz")
        self.run_here("make", "starter", *settings, cwd=ROOT / name)
        shutil.unpack_archive(built / "starter.tar.gz", built)
        self.dir, self.solved = self.home / "starter", built / "handin"
        shutil.rmtree(self.dir, ignore_errors=True)
        shutil.move(built / f"{name}-starter", self.dir)

    def solve(self):
        for path in self.solved.glob("*.cu"):
            shutil.copy(path, self.dir)

    def edit(self, name, old, new):
        text = (self.dir / name).read_text()
        self.assertIn(old, text)
        (self.dir / name).write_text(text.replace(old, new))

    def run_here(self, *command, **options):
        bare = {"NVCC": "none", "CUDA_VISIBLE_DEVICES": "", "XDG_CACHE_HOME": str(self.home / "cache")}
        return super().run_here(*command, **bare, **options)

    def limit_sweep(self, problem, small=()):
        (path,) = self.dir.glob("tools/*/assignment.json")
        description = json.loads(path.read_text())
        sweep = description["sweep"]
        sweep["problems"] = sweep["quick"] = [{**sweep.get("quick", sweep["problems"])[0], **problem}]
        sweep["repeats"], sweep["small"] = 1, small
        path.write_text(json.dumps(description))

    def rows(self, *names):
        rows = csv.DictReader((self.dir / "sweep.csv").read_text().splitlines())
        return [tuple(row[name] for name in names) for row in rows]

    def test_none_holds_a_worked_part_or_our_prose(self):
        for assignment in all_assignments():
            with self.subTest(assignment.name):
                self.unpack(assignment.name)
                files = [path for path in self.dir.rglob("*") if path.is_file()]
                texts = {path: path.read_text(errors="replace") for path in files}
                solved = "".join(path.read_text() for path in self.solved.glob("*.cu"))
                part = r"//@@ .*\n((?:.*\n)+?) *//@@\n"
                # A kernel may share a line with the serial version, which is given.
                secret = lines_of("".join(re.findall(part, solved))) - lines_of(re.sub(part, "", solved))
                self.assertTrue(secret)
                secret |= lines_of("".join(path.read_text() for path in assignment.directory.glob("*.md")))
                for path, text in texts.items():
                    self.assertEqual(lines_of(text) & secret, set(), path)
                    if self.dir / "tools" in path.parents and path.parent != self.dir / "tools/docs":
                        kernels = set(re.findall(r"__global__ void (\w+)\(.*\) \{", text))
                        self.assertLessEqual(kernels, {"algorithm_kernel"}, path)  # Thrust's launcher
                for example in re.findall(r"examples/[\w.-]+\w", texts[self.dir / "README.md"]):
                    self.assertIn(self.dir / example, files)

    def test_an_archive_that_a_teacher_changed_is_kept(self):
        built = self.plain_scratch()
        command = ("make", "starter", "NVCC=none", f"BIN={built}", f"STARTER_ARCHIVE={built}/s.tar.gz")
        for _ in range(2):
            self.assertNotIn("kept", self.run_here(*command, cwd=ROOT / "mmscan"))
        (built / "s.tar.gz").write_text("mine")
        self.run_here(*command, cwd=ROOT / "mmscan")
        self.assertEqual((built / "s.1.tar.gz").read_text(), "mine")

    @needs_matplotlib
    def test_from_the_blank_to_the_archive(self):
        self.unpack("game-of-life")
        output = self.run_here("bash", "submit.sh", status=2)
        self.assertRegex(output, "FAILED +22x22")
        self.assertIn("note: no kernel reads or writes device memory", output)
        self.assertIn("$ make && ./game-of-life review/probe.csv", output)
        for name in re.findall(r"review/[\w.-]+", output):
            self.assertTrue((self.dir / name).is_file(), name)

        self.solve()
        example = re.search(r"(?s)```sh\n(.*?)```", (self.dir / "README.md").read_text())[1]
        self.assertIn("so the kernels run on the CPU", self.run_here("bash", "-ec", example))
        self.assertIn("module load cuda", self.run_here("./game-of-life", status=1, SLURM_JOB_ID="1"))

        self.limit_sweep({"values": {"block": [16]}})
        self.assertIn("Sweeping on the CPU", self.run_here("make", "sweep"))
        self.edit("report.md", "# How does your kernel work?\n", "# How does your kernel work?\nWell.\n")
        output = self.run_here("make", "submission", "NAME=Last-First")
        self.assertRegex(output, "(?s)does not answer.*How did you spread.*90 of 90")
        self.assertNotIn("How does your kernel work", output)
        with tarfile.open(self.dir / "Last-First-assign4.tar.gz") as tar:
            files = {
                member.name.split("/")[1]: tar.extractfile(member).read() for member in tar if member.isfile()
            }
        self.assertEqual(set(files), {"game-of-life.cu", "Makefile", "Last-First-report.pdf"})
        self.assertEqual(files["Makefile"], (self.solved / "Makefile").read_bytes())

    def test_make_runs_and_profiles_the_students_kernels(self):
        self.unpack("game-of-life")
        self.solve()
        self.assertIn("TIME:", self.run_here("make", "run"))
        self.assertRegex(self.run_here("make", "profile"), r"compute_on_gpu: \d+ launch")

    def test_src_is_used_or_refused(self):
        self.unpack("cuda-basics")
        settings = (f"SRC={self.dir}", f"BIN={self.plain_scratch()}")
        ours = ROOT / "cuda-basics"
        self.assertIn("Test failed", self.run_here("make", "test-1-vec_init", *settings, cwd=ours, status=2))
        for directory, goal in ((ours, "test"), (ROOT / "mmscan", "demo"), (self.dir, "all")):
            output = self.run_here("make", goal, *settings, cwd=directory, status=2)
            self.assertIn(f"`make {goal}` does not use your code", output)
        self.solve()
        self.assertIn("Test completed successfully.", self.run_here("make", "test-1-vec_init"))

    @slow
    def test_the_pitched_check_must_count_by_an_atomic(self):
        self.unpack("cuda-basics")
        self.solve()
        self.edit("4-mallocpitch.cu", "atomicAdd(&wrong_cells, 1u)", "wrong_cells++")
        output = self.run_here("tools/scripts/cuda-labs", "check", "4-mallocpitch.cu", status=1)
        self.assertIn("race on global memory in checkOnDevice", output)

    @slow
    def test_the_scan_through_the_starters_command_line(self):
        self.unpack("mmscan")
        self.solve()
        self.limit_sweep({"arguments": "40 4 {G} {S}", "values": {"G": [3, 5], "S": [2]}})
        self.edit(
            "mmscan.cu", "    return seconds;", "    if (blocks == 5) Y[7 * B * B] += 1;\n    return seconds;"
        )
        self.edit("mmscan.cu", "phase_2.seconds()", "1000")
        self.run_here("make", "sweep", status=2)
        good, bad = self.rows("status", "phase_2_ms", "median_ms", "command")
        self.assertEqual((good[0], good[1], good[3]), ("ok", "1000000.000000", "./MMScanCUDA 40 4 3 2"))
        self.assertGreater(float(good[2]), 1e6)
        self.assertEqual(bad[:3], ("failed", "", ""))

    @slow
    def test_the_review_tries_each_tile_width_and_the_timer(self):
        self.unpack("tiled-matmul")
        for old, new, said in (
            (
                "dim3(TILE_WIDTH, TILE_WIDTH)",
                "dim3(std::min(TILE_WIDTH, 16), TILE_WIDTH)",
                "128 32: it prints 'TEST FAILED'.*MatrixMulKernel",
            ),
            ("kernel.seconds()", "0 * kernel.seconds()", "8 4: its time is 0"),
        ):
            self.solve()
            self.edit("tiled-matmul.cu", old, new)
            self.assertRegex(self.run_here("make", "review", status=2), f"(?s)90 of 90.*{said}")

    @slow
    def test_another_matmul_through_its_constants(self):
        self.unpack("tiled-matmul")
        (self.dir / "Makefile").rename(self.dir / "starter")
        (self.dir / "recipe.txt").unlink()  # it describes our program
        problem = {"name": "N = 32", "arguments": "32 {tile}", "values": {"tile": [8, 16]}}
        self.limit_sweep(problem, small=[problem])

        def sweep(source):
            (self.dir / "tiled-matmul.cu").write_text(source)
            return self.run_here("make", "-f", "starter", "sweep", status=2)

        output = sweep(OTHER_MATMUL.replace("TILE_SIZE", "T"))
        self.assertRegex(output, "cannot set tile .*`./tiled-matmul N tile`.*\n +#define TILE_WIDTH 16\n")
        self.assertEqual(sweep(OTHER_MATMUL.replace("sum = 0;", "sum = oops;")).count("error: 'oops'"), 1)
        sweep(OTHER_MATMUL)
        good, bad = self.rows("status", "cpu_ms", "output", "note", "global_load_sectors")
        self.assertEqual(good[:2], ("ok", "1500.000000"))
        self.assertIn("Size 32", good[2])
        self.assertIn("its result is wrong", bad[3])
        # Each of the two matrices is loaded once for each of four rows of tiles, eight floats a sector.
        self.assertEqual((good[4], bad[4]), (str(2 * 4 * 32 * 32 // 8), ""))
        output = self.run_here("make", "-f", "starter", "profile", "BLOCK=4")
        self.assertRegex(output, r"(?s)product: 1 launch of 8 x 8 blocks.*\n  tiled-matmul.cu:11: x\[ty\]")

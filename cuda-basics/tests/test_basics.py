import os
import subprocess
import unittest

from programs import NO_GPU, ROOT, ProgramTest, slow

DONE = "Test completed successfully.\n"
OUTPUTS = {
    "1-vec_init": DONE,
    "2-vec_add": "Max error: 0\n" + DONE,
    "3-mat_add_1Dalloc": DONE,
    "4-mallocpitch": "Pitch d_buffer: 8192\n" + DONE,
}
NVCC = os.environ.get("NVCC", "none")


class Basics(ProgramTest):
    def test_each_prints_the_courses_lines(self):
        for program, output in OUTPUTS.items():
            self.assertEqual(self.run_program(program=program).stdout, output)
            self.assertEqual(self.run_program("--device", "cpu", program=program).stdout, output)

    def test_only_three_options_are_taken(self):
        for program in OUTPUTS:
            self.assertIn(f"usage: {program} ", self.run_program("--help", program=program).stdout)
            self.assertIn(f"{program} (CUDA Labs)", self.run_program("--version", program=program).stdout)
            self.assert_refused("--block", 4, program=program, status=2, saying="--block")
            self.assert_refused("4", program=program, status=2, saying="arguments")

    def test_a_slurm_job_without_a_gpu_fails(self):
        self.assert_refused(
            program="1-vec_init", env={**NO_GPU, "SLURM_JOB_ID": "1"}, status=1, saying="--gres"
        )

    def build_alone(self, compiler, program, old="", new=""):
        source = (ROOT / "cuda-basics" / f"{program}.cu").read_text()
        self.assertIn(old, source)
        self.write("alone.cu", source.replace(old, new))
        subprocess.run([*compiler, "alone.cu", "-o", "alone"], cwd=self.dir, check=True)
        return self.dir / "alone"

    @unittest.skipIf(NVCC == "none", "a bare nvcc build: there is no nvcc")
    def test_a_file_builds_with_a_bare_nvcc(self):
        self.assertTrue(
            self.build_alone([NVCC, "-ccbin", os.environ["CXX"].split()[-1]], "4-mallocpitch").exists()
        )

    @slow
    def test_each_check_catches_a_broken_kernel(self):
        for program, old, new in (
            ("1-vec_init", "i += stride", "i += stride + N"),
            ("2-vec_add", "y[i] += x[i]", "y[i] += x[0]"),
            ("3-mat_add_1Dalloc", "row += stride_y", "row += stride_y + N"),
            ("4-mallocpitch", "col += stride_x", "col += stride_x + cols"),
            ("4-mallocpitch", "row * pitch", "row * pitch / 2"),
        ):
            with self.subTest(new):
                broken = self.build_alone([ROOT / "scripts/nvcc-cpu"], program, old, new)
                done = self.run_program(program=broken, status=1)
                self.assertIn("Test failed", done.stderr)
                self.assertNotIn(DONE, done.stdout)

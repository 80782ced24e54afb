"""`make review` on a wrong number with no race and no overrun, in code that is not from a starter."""

import re
import shutil

from programs import NO_GPU, ROOT, ProgramTest, slow


class WrongValues(ProgramTest):
    program = "/bin/bash"
    env = {**NO_GPU, "NVCC": "none", "MAKEFLAGS": None}

    def shell(self, command, status):
        done = self.run_program("-c", command, status=status, env=self.env)
        return done.stdout + done.stderr

    def review(self, assignment, sources, old, new):
        """Also finds the number of the faulty line, which the screen must quote."""
        (self.dir / "my code").mkdir()
        for path in sources:
            text = path.read_text()
            if old in text:
                self.line = text.count("\n", 0, text.index(old)) + 1
            self.write(f"my code/{path.name.removesuffix('.in')}", text.replace(old, new))
        screen = self.shell(f"'{ROOT}/scripts/cuda-labs' review '{assignment}' --src 'my code'", 1)
        self.assertRegex(screen, rf"(?m)^. *{self.line} \| .*{re.escape(new)}")
        return screen

    def review_hand_in(self, name, old, new):
        return self.review(ROOT / name, (ROOT / name / "grading" / "handins").glob("*.in"), old, new)

    def test_a_stencil_that_reads_its_left_neighbour_twice(self):
        screen = self.review_hand_in("2d-stencil", "AT(right, y)", "AT(left, y)")
        self.assertRegex(screen, r"\(row 2, column 3\) was last written by thread \(3,2\)")
        self.assertRegex(screen, r"row 1 +\. +1 +\.\n +row 2 +2 +\[1\] +\.\n +row 3 +\. +1 +\.\n")
        self.assertRegex(screen, r"my code/2d-stencil.cu:\d+: warning: unused variable 'right'")
        self.assertEqual([path.name for path in self.dir.glob("review/*.png")], ["probe.png"])

        (command,) = re.findall(r"(?m)^\$ (.*)", screen)
        self.shell(command, 0)
        # The hot cell is at column 4, so its heat goes twice to the right, and never to the left.
        self.assertEqual(
            self.read("output.csv").splitlines()[2].split(",")[3:6], ["0.000", "20.000", "40.000"]
        )

    @slow
    def test_a_scan_that_starts_from_the_prefix_before(self):
        screen = self.review_hand_in(
            "mmscan", "R2 + blockIdx.x * B * B", "blockIdx.x ? R2 + (blockIdx.x - 1) * B * B : nullptr"
        )
        self.assertIn("FAILED  phase-3", screen)
        self.assertIn("phase3 starts from the wrong prefix: phase2 leaves an exclusive scan", screen)
        self.assertRegex(screen, r"Matrix 3, which is for block 1: row 0, column \d+ is \S+ and should be")
        self.assertIn("should be X[0] * ... * X[3], and it is X[3].", screen)
        self.assertIn(f"its line {self.line} read R2: matrix 0.", screen)
        # All its own matrices are alike, so running it shows nothing.
        self.assertIn("The total number of errors is 0", screen)
        self.assertNotIn("\n$ ", screen)

    @slow
    def test_a_place_in_shared_memory_that_is_filled_again_and_again(self):
        screen = self.review_hand_in(
            "mmscan", "multiply(R1 + g * B * B, B)", "multiply(R1 + (g + 1) % G * B * B, B)"
        )
        # R2[1] is made in turn 0, which takes matrix 1 by mistake. Each later turn fills the same places.
        self.assertRegex(screen, r"R2\[\d+\] was last written by")
        self.assertRegex(screen, r"In all, line \d+ read R1, by way of line \d+: matrix 1, ")

    @slow
    def test_a_teachers_own_assignment(self):
        task = shutil.copytree(ROOT / "docs" / "histogram", self.dir / "task")
        screen = self.review(task, [task / "solution" / "histogram.cu"], "* bins)], 1)", "* bins)], 2)")
        self.assertRegex(screen, r"(?s)counts\[0\] was last written by thread.* writes +counts\[0\]")
        (command,) = re.findall(r"(?m)^\$ (.*)", screen)
        first_bin = sum(float(word) < 1 / 4 for word in (task / "inputs" / "12.txt").read_text().split())
        self.assertIn(f"bin 0: {2 * first_bin}\n", self.shell(command, 0))

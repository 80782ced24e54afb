"""Files as releases wrote them: 04c7475 in first-release/, and 018ae57 in second-release/."""

import shutil

from cuda_labs.assignment import find_assignment
from cuda_labs.sweep.plan import load_plan
from cuda_labs.sweep.results import read_results, save_counts, save_row
from programs import ROOT, ProgramTest

SAVED = ROOT / "game-of-life" / "tests" / "first-release"


class FirstRelease(ProgramTest):
    program = "game-of-life"

    def test_its_board_resumes_in_the_same_place(self):
        """The glider had run 8 generations, and moves one cell diagonally in 4."""
        start = [(1, 3), (2, 1), (2, 3), (3, 2), (3, 3)]
        done = self.run_program(SAVED / "board.rle", 4, 21, 10, "-", "--engine", "serial")
        self.assertEqual(done.stdout, "".join(f"{x + 3},{y + 3}\n" for x, y in start))

    def test_its_sweep_opens(self):
        plan = load_plan(find_assignment("game-of-life"))
        rows = read_results(SAVED / "sweep.csv", plan)
        self.assertEqual([row.shape for row in rows], [(side,) for side in (1, 2, 4, 8, 12, 16, 24, 32)])
        self.assertEqual((rows[4].problem, rows[4].median), (plan.problems[0].name, 1113.907593))


class SecondRelease(ProgramTest):
    program = "game-of-life"

    def test_its_sweep_opens_with_its_counts_and_is_saved_unchanged(self):
        plan, saved = (
            load_plan(find_assignment("game-of-life")),
            SAVED.with_name("second-release") / "sweep.csv",
        )
        path = self.dir / "sweep.csv"
        shutil.copyfile(saved, path)
        rows = read_results(path, plan)
        self.assertEqual([row.shape for row in rows], [(side,) for side in (1, 2, 4, 8, 12, 16, 24, 32)])
        row = rows[4]
        self.assertEqual((row.problem, row.code, row.runs), (plan.problems[0].name, plan.our_code, 2))
        self.assertEqual(row.ms, {"median": 4145.43811, "min": 3291.783936, "max": 4999.092285})
        self.assertEqual((row.counts["global_load_sectors"], row.counts["active_lanes_percent"]), (76800, 90))
        save_row(path, plan, row)
        save_counts(path, plan, row)
        self.assertEqual(path.read_bytes(), saved.read_bytes())

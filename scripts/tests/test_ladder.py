"""The ladders: each rung passes `cuda-labs check`, and improves the count that it claims to."""

from cuda_labs.assignment import all_assignments
from cuda_labs.commands import ladder
from programs import ProgramTest, slow


class Ladders(ProgramTest):
    @slow
    def test_each_rung_is_clean_short_and_improves_its_count(self):
        assignments = [each for each in all_assignments() if (each.directory / "ladder").is_dir()]
        self.assertGreaterEqual(len(assignments), 5)
        for assignment in assignments:
            with self.subTest(assignment.name):
                rungs = ladder.read_ladder(assignment)["rungs"]
                files = sorted(assignment.directory.glob("ladder/[0-9]-*.cu"))
                self.assertEqual(
                    [file.stem[2:] for file in files], [name for name in rungs if name != "course"]
                )
                self.assertLess(max(len(file.read_text().splitlines()) for file in files), 100)
                for file in files:
                    self.assertRegex(file.read_text(), rf"^// Run it: \./\S+ .*--engine {file.stem[2:]}\n")
                profiles = ladder.profile_engines(assignment, self.dir)
                for before, name in zip(profiles, list(profiles)[1:]):
                    rung = rungs[name]
                    old, new = ladder.count(rung, profiles[before]), ladder.count(rung, profiles[name])
                    self.assertTrue(0 < new < 0.7 * old, f"{name}: {old} to {new}")

    def test_the_table_compares_each_engine_with_the_one_before(self):
        described = {"rungs": {"fold": {"idea": "folds", "count": "shared_loads", "kernel": "last"}}}
        profiles = {
            "course": [{"name": "first", "shared_loads": 5}, {"name": "last", "shared_loads": 4000}],
            "fold": [{"name": "rung::last", "shared_loads": 30}],
        }
        self.assertEqual(
            ladder.table(described, profiles, {"course": 0.012, "fold": 0.004, "tuned": 0.0025})[2:],
            [
                "| `course` |  | 12.00 ms |  |  |",
                "| `fold` | folds | 4.00 ms | 3.0x | shared loads in `last`: 4,000 → 30 |",
                "| `tuned` |  | 2.50 ms | 1.6x |  |",
            ],
        )

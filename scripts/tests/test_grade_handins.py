"""Really builds and grades each assignment's control, its starter, and its grading/handins/.

That folder holds a hand-in with the course's habits as *.in files. Its variants.json derives others by
`replace`, `without` and `add`. It gives the `points` of each row, what the feedback `says` or `hides`, and
words of the `review`, without which the row must be released. Those marked `thorough` run only with
ALL_HANDINS=1, as in CI. All run under --strict, so right ones must be clean.
CUDA_LABS_DEVICE=gpu grades on the GPU. With neither of these nor SLOW=1, only one assignment is graded:
the scan, which is the quickest, or the one that ONLY names.
"""

import csv
import json
import os
import re
import subprocess
import tarfile
from dataclasses import replace
from pathlib import Path

from cuda_labs.assignment import SCRIPTS, all_assignments
from cuda_labs.errors import Failure
from cuda_labs.handin.machine import prepare_machine
from cuda_labs.handin.opencv import make_opencv_root
from cuda_labs.judge.grader import Options, make_judge
from cuda_labs.judge.rubric import load_rubric
from cuda_labs.needs import find_nvcc
from programs import ON_GPU, ProgramTest, slow_without_gpu

THOROUGH = "1" in (os.environ.get("ALL_HANDINS"), os.environ.get("ALL_SHAPES"))


class Handins:
    program = SCRIPTS / "grade"
    assignment = None

    def write_variants(self):
        folder = self.assignment.directory / "grading" / "handins"
        variants = json.loads((folder / "variants.json").read_text()) if folder.is_dir() else {}
        variants = {name: one for name, one in variants.items() if THOROUGH or not one.get("thorough")}
        variants = {name: one for name, one in variants.items() if find_nvcc() or not one.get("needs_nvcc")}
        for name, variant in variants.items():
            files = {path.stem: path.read_text() for path in folder.glob("*.in")}
            for old, new in variant.get("replace", {}).items():
                self.assertIn(old, "".join(files.values()))
                files = {file: text.replace(old, new) for file, text in files.items()}
            (self.dir / name / "wrapper").mkdir(parents=True)
            files = {file: text for file, text in files.items() if file not in variant.get("without", [])}
            for file, text in (files | variant.get("add", {})).items():
                self.write(f"{name}/wrapper/{file}", text)
        return variants

    def write_starter(self):
        command = [
            "make",
            "starter",
            "NVCC=none",
            f"BIN={self.dir}/build",
            f"STARTER_ARCHIVE={self.dir}/starter.tgz",
        ]
        environment = {**os.environ, "MAKEFLAGS": ""}
        subprocess.run(
            command, cwd=self.assignment.directory, env=environment, check=True, capture_output=True
        )
        with tarfile.open(self.dir / "starter.tgz") as tar:
            sources = {
                Path(m.name).name: tar.extractfile(m).read().decode() for m in tar if m.name.endswith(".cu")
            }
        self.assertTrue(sources)
        for name, starter in sources.items():
            solved = (self.dir / "build" / "handin" / name).read_text()
            parts = re.findall(r"//@@ .*\n((?:.*\n)+?) *//@@\n", solved)
            self.assertTrue(parts, f"{name} has nothing for a student to write")
            self.assertEqual(starter.count("//@@ "), len(parts))
            for part in parts:
                self.assertNotIn(part, starter)

    def test_each_gets_its_points_and_its_feedback(self):
        if self.assignment.section("grading").get("opencv"):
            try:
                make_opencv_root(self.dir / "opencv")
            except Failure as error:
                self.skipTest(str(error))
        variants = self.write_variants()
        self.write_starter()
        options = ("--strict", "--csv", "grades.csv", "--out", "out", "--device", "gpu" if ON_GPU else "cpu")
        words = (
            self.assignment.name,
            "starter.tgz",
            *variants,
            *options,
            "--one",
            "--jobs",
            os.environ.get("JOBS") or "1",
        )
        done = self.run_program(*words, timeout=1800, env={} if THOROUGH or ON_GPU else {"NVCC": "none"})
        self.assertIn("The control, our own hand-in, passes", done.stderr)
        header, *lines = csv.reader(self.read("grades.csv").splitlines())
        rows = {line[0]: line[1 : header.index("notes") + 1] for line in lines}

        reviews = {line[0]: line[header.index("review")] for line in lines}

        *marks, score, _, notes = rows["starter"]
        self.assertNotIn("does not build", notes)
        self.assertEqual({*marks, score}, {"0"}, notes)
        for name, variant in variants.items():
            with self.subTest(name):
                feedback = self.read(f"out/{name}/feedback.txt")
                score = variant["score"] if "score" in variant else sum(variant["points"])
                cells = ["" if number is None else f"{number:g}" for number in (*variant["points"], score)]
                self.assertEqual(rows[name][:-2], cells, feedback)
                self.assertEqual(bool(reviews[name]), "review" in variant, feedback)
                self.assertIn(variant.get("review", ""), reviews[name])
                for words in variant["says"]:
                    self.assertIn(words, feedback)
                for words in [*variant.get("hides", []), "wrapper/", "?:0"]:
                    self.assertNotIn(words, feedback)
                for file in re.findall(r"\S+\.png|probe[\w-]*\.csv", feedback):
                    self.assertTrue((self.dir / "out" / name / file).is_file(), file)


class OnAGpu:
    """The executor plays the GPU."""

    def test_a_real_run_is_added_as_a_note(self):
        (self.dir / "one" / "handin").mkdir(parents=True)
        for path in (self.assignment.directory / "grading" / "handins").glob("*.in"):
            self.write(f"one/handin/{path.stem}", path.read_text())
        judge = make_judge(load_rubric(self.assignment, self.dir), None, self.dir, Options())
        judge.machine = replace(prepare_machine(None, self.dir / "card"), device="Toy Card")
        grade = judge.grade(self.dir / "one" / "handin")
        self.assertEqual(grade.score, 90)
        runs = [note for note in grade.notes if "Toy Card" in note]
        self.assertTrue(runs)
        for note in runs:
            self.assertRegex(note, r"^on the Toy Card, \S+ ran($|, and .*(match|errors is 0))")


def load_tests(loader, tests, pattern):
    for assignment in all_assignments():
        if os.environ.get("ONLY", assignment.name) == assignment.name:
            kinds = [Handins] + [OnAGpu] * (THOROUGH and "judge" in assignment.section("grading"))
            case = type(assignment.name, (*kinds, ProgramTest), {"assignment": assignment})
            if not THOROUGH and assignment.name != os.environ.get("ONLY", "mmscan"):
                case = slow_without_gpu(case)
            tests.addTests(loader.loadTestsFromTestCase(case))
    return tests

"""make sweep, report and submission on the real assignments, with our code and with a student's."""

import contextlib
import csv
import datetime
import io
import json
import shutil
import sys
import tarfile
import zipfile

from cuda_labs.submission.contents import ArchiveRules, read_sources
from cuda_labs.written import RECORD
from programs import slow
from project_copy import BUILD, ProjectTest, project
from test_report import needs_matplotlib

NAME = "O'Last-Fírst"
# It ends as those of `make report` do.
PLACED = b"%PDF mine\n%cuda-labs 0123\nstartxref\n9\n%%EOF\n"
UMD_FILES = {
    "game-of-life": ["game-of-life.cu", "Makefile"],
    "2d-stencil": ["2d-stencil.cu", "Makefile"],
    "video-effect": ["video-effect.cu", "driver.cpp", "Makefile"],
}


class SubmissionTest(ProjectTest):
    def enter(self, name):
        """Leaves one small shape for each problem."""
        super().enter(name)
        self.results = self.scratch()
        self.description = json.loads((self.dir / "assignment.json").read_text())
        self.addCleanup(
            (self.dir / "assignment.json").write_bytes, (self.dir / "assignment.json").read_bytes()
        )
        self.limit(
            lambda values: {name: [8 if 8 in numbers else numbers[0]] for name, numbers in values.items()}
        )

    def limit(self, choose):
        sweep = self.description["sweep"]
        sweep["repeats"], sweep["small"] = 1, []
        for problem in sweep.get("quick", sweep["problems"]):
            problem["values"] = choose(problem["values"])
        (self.dir / "assignment.json").write_text(json.dumps(self.description))

    def make(self, *words, **options):
        return self.run_here("make", *words, "DEVICE=cpu", f"RESULTS={self.results}", **options)

    def submit(self, *words, **options):
        """Without the build by nvcc, which is slow and which one test is enough for."""
        self.make("student-programs")
        built = project() / BUILD / self.dir.name
        command = [
            sys.executable,
            "../scripts/cuda-labs",
            "submission",
            ".",
            "--device=cpu",
            f"--built={built}",
        ]
        return self.run_here(
            *command, f"--name={NAME}", f"--results={self.results}", *words, NVCC="none", **options
        )

    def members(self, archive, mode):
        with tarfile.open(self.results / archive, mode) as tar:
            return {m.name: tar.extractfile(m).read() if m.isfile() else None for m in tar}


@needs_matplotlib
class OurCode(SubmissionTest):
    def test_the_maryland_archives(self):
        for name, files in UMD_FILES.items():
            with self.subTest(name):
                self.enter(name)
                self.assertRegex(
                    self.submit(),
                    r"(?s)not built for a GPU.*it passes [4-9] reference cases, on our stand-ins",
                )
                top, report = f"{NAME}-assign4", f"{NAME}-report.pdf"
                members = self.members(f"{top}.tar.gz", "r:gz")
                self.assertEqual(list(members), [top, *(f"{top}/{file}" for file in [*files, report])])
                self.assertEqual(members[f"{top}/{report}"], (self.results / report).read_bytes())

    def test_pa5(self):
        self.enter("mmscan")
        output = self.submit()
        self.assertRegex(output, r"(?s)graded:\nok .*PA5.tar holds our worked solution.*add SRC=DIR")
        self.assertNotIn("Hand in", output)
        self.assertEqual(set(self.members("PA5.tar", "r:")), {"mmscan.cu", "Makefile", f"{NAME}-report.pdf"})

    def test_the_wright_state_names_and_headings_through_make(self):
        self.enter("tiled-matmul")
        self.make("sweep")
        self.assertEqual((self.results / "sweep.png").read_bytes()[:4], b"\x89PNG")
        self.make("report", f"NAME={NAME}")
        professor = '$(shell touch x) `touch x` "Prof" #1'
        output = self.make("submission", f"NAME={NAME}", "TEAM=Second-Member", f"PROFESSOR={professor}")
        self.assertRegex(output, "Made .*-report.pdf")  # anew, since its heading has changed
        self.assertFalse((self.dir / "x").exists())
        with zipfile.ZipFile(self.results / f"{NAME}-tiled-matmul.zip") as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        texts = [f"{NAME}-{name}" for name in ("tiled-matmul.cu", "README.txt", "team.txt")]
        self.assertEqual(list(files), [*texts, f"{NAME}-report.pdf"])
        heading = [
            "CS 4370/6370",
            f"{NAME}; Second-Member",
            professor,
            str(datetime.date.today().year),
            "Tiled Matrix",
        ]
        for name in texts:
            for line, words in zip(files[name].decode().splitlines(), heading):
                self.assertIn(words, line)
        self.assertIn(b"nvcc -O3 'O'\"'\"'Last", files[texts[1]])

    def test_name_is_not_taken_from_the_environment(self):
        self.enter("2d-stencil")
        self.assertIn("say who you are", self.make("report", status=2, NAME="DESKTOP-1234"))


class StudentsCode(SubmissionTest):
    def setUp(self):
        self.enter("game-of-life")
        self.source = self.scratch()
        for path in (self.dir / "grading" / "handins").glob("*.in"):
            shutil.copy(path, self.source / path.stem)
        self.kernel = self.source / "game-of-life.cu"

    def edit(self, old, new):
        self.assertIn(old, self.kernel.read_text())
        self.kernel.write_text(self.kernel.read_text().replace(old, new))

    @slow
    def test_the_sweep_rebuilds_a_copy_for_each_block_and_checks_it(self):
        self.limit(lambda _: {"block": [8, 16, 33]})
        self.edit("milliseconds / 1000", "blockDimSize * 1e-5")
        self.edit("%g", "%.3f")
        self.edit("around == 3 ||", "around == (blockDimSize == 16 ? 4 : 3) ||")
        before = {path: path.read_bytes() for path in self.source.iterdir()}
        self.assertIn(
            "block = 16: FAILED: its output is wrong", self.make("sweep", f"SRC={self.source}", status=2)
        )
        rows = csv.DictReader((self.results / "sweep.csv").read_text().splitlines())
        self.assertEqual(
            [(row["status"], row["median_ms"], row["grid"]) for row in rows],
            [("ok", "0.080000", "64x64"), ("failed", "", ""), ("refused", "", "")],
        )
        self.assertEqual({path: path.read_bytes() for path in self.source.iterdir()}, before)

    def test_a_refused_launch_that_the_code_does_not_check_is_no_wrong_result(self):
        self.limit(lambda _: {"block": [16, 32]})
        self.edit(
            "compute_on_gpu<<<grid, block>>>",
            "compute_on_gpu<<<grid, dim3(block.x, block.y, block.x / 16)>>>",
        )
        self.make("sweep", f"SRC={self.source}")
        rows = csv.DictReader((self.results / "sweep.csv").read_text().splitlines())
        self.assertEqual([row["status"] for row in rows], ["ok", "refused"])

    def test_the_archive_is_written_only_if_it_is_proved(self):
        (self.source / f"{NAME}-report.pdf").write_bytes(PLACED)
        (self.source / "notes.txt").write_text("not for the course")
        top, option = f"{NAME}-assign4", f"--src={self.source}"
        output = self.submit(option)
        self.assertIn("A grader would give 90 of 90", output)
        self.assertNotIn("shipped", output)
        good = self.members(f"{top}.tar.gz", "r:gz")
        self.assertEqual(len(good), 4)
        self.assertEqual(good[f"{top}/game-of-life.cu"], self.kernel.read_bytes())
        self.assertEqual(good[f"{top}/{NAME}-report.pdf"], PLACED)

        for record in ("with its record", "as an earlier release left it"):
            self.assertIn("without SRC= our worked solution would replace it", self.submit(status=1), record)
            (self.results / RECORD).unlink(missing_ok=True)

        self.edit("X_limit; x += gridDim.x * blockDim.x", "X_limit; x = X_limit")
        self.assertIn("grid-stride loop", self.submit(option, status=1))
        (self.source / "mine.h").touch()
        self.edit('#include "cuda.h"', '#include "mine.h"')
        self.assertRegex(self.submit(option, status=1), "(?s)Left out.*mine.h.*does not build.*ANYWAY=1")
        self.assertEqual(self.members(f"{top}.tar.gz", "r:gz"), good)
        self.submit(option, "--anyway")
        self.assertIn(b"mine.h", self.members(f"{top}.tar.gz", "r:gz")[f"{top}/game-of-life.cu"])
        self.kernel.rename(self.source / "life.cu")
        self.assertIn("needs one file named game-of-life.cu", self.submit(option, status=1))

    def test_a_driver_of_another_year_gets_the_required_name(self):
        (self.source / "driver.cc").write_text("// mine")
        (self.source / "Makefile").write_text("all: driver.cc my_driver.cc")
        with contextlib.redirect_stderr(io.StringIO()):
            files = read_sources(ArchiveRules("a.tar", ["driver.cpp", "Makefile"]), self.source)
        self.assertEqual(files, {"driver.cpp": b"// mine", "Makefile": b"all: driver.cpp my_driver.cc"})

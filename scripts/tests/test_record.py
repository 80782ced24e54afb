"""A record of launches that is cut or garbled is no evidence."""

import csv
import shutil

from cuda_labs.assignment import ROOT, SCRIPTS
from cuda_labs.watched.log import LOG_VARIABLE
from cuda_labs.watched.plan import Plan, Trial, read_outcome
from cuda_labs.watched.recording import RECORD_VARIABLE, DamagedRecord, read_record
from programs import ProgramTest

TWO_LAUNCHES = """
#include <unistd.h>
__global__ void fill(int* v) { v[threadIdx.x] = 7; }
int main(int words, char**) {
    int* v;
    cudaMalloc(&v, 5 * sizeof(int));
    fill<<<1, 3>>>(v);
    if (words > 1) for (int file = 4; file < 20; file++) close(file);  // all after the log
    fill<<<1, 5>>>(v);
    _exit(0);
}
"""
# At the program's end, the record loses all from the end of its first launch. It is the file after the log.
CUTTING = r"""
#include <unistd.h>
#include <fstream>
#include <string>
[[gnu::destructor]] static void cut() {
    std::ifstream record("/proc/self/fd/4");
    size_t bytes = 0;
    for (std::string line; getline(record, line); bytes += line.size() + 1)
        if (line.rfind("launched", 0) == 0 && ftruncate(4, bytes) == 0) return;
}
"""


class Reading(ProgramTest):
    def record(self, *words, status=0):
        variables = {RECORD_VARIABLE: str(self.dir), LOG_VARIABLE: str(self.dir / "log")}
        self.run_program(*words, program=self.dir / "two", env=variables, status=status)
        return self.dir / "record"

    def test_only_a_whole_record_is_read(self):
        source = self.write("two.cu", TWO_LAUNCHES)
        self.run_program("--check", source, "-o", "two", program=SCRIPTS / "nvcc-cpu")
        path = self.record()
        whole, launches = path.read_bytes(), read_record(path).launches
        self.assertEqual([sum(launch.stored.values()) for launch in launches], [3 * 4, 5 * 4])

        with self.subTest("a run that was stopped within a line"):
            path.write_bytes(whole + b"laun")
            self.assertEqual(read_record(path).launches, launches)
        with self.subTest("cut at any byte"):
            for length in range(len(whole)):
                path.write_bytes(whole[:length])
                self.assertRaises(DamagedRecord, read_record, path)
        for old, new in (
            (b"launched", b"la\0\0ched"),
            (b"\t3 1 1", b"\t3 1\xff1"),
            (b"\t1 0 12", b"\t2 0 12"),
            (b"\t1 0 12", b"\t0 0 12"),
        ):
            with self.subTest(new):
                path.write_bytes(whole.replace(old, new))
                self.assertRaisesRegex(DamagedRecord, "garbled at line", read_record, path)
        with self.subTest("a record that can no longer be written"):
            self.assertRaises(DamagedRecord, read_record, self.record("close", status=2))
        with self.subTest("a trial's"):
            trial = Trial(launches[0], launches[1], {})
            Plan().write(self.dir, [trial])
            self.record()
            self.assertTrue(read_outcome(self.dir, 0, trial).ended)
            path = self.dir / "trial-0-record"
            path.write_bytes(path.read_bytes().rpartition(b"launched")[0])
            self.assertRaisesRegex(DamagedRecord, "cut off", read_outcome, self.dir, 0, trial)


class Grading(ProgramTest):
    program = SCRIPTS / "grade"

    def grade_with_a_cut_record(self, assignment):
        """The hand-in in `own` is right. Returns its row."""
        (self.dir / "own" / "cutting.h").write_text(CUTTING)
        for source in self.dir.glob("own/*.cu"):
            source.write_text(f'#include "cutting.h"\n{source.read_text()}')
        words = "own", "--one", "--csv", "grades.csv", "--device", "cpu", "--out", "out"
        self.run_program(assignment, *words, env={"NVCC": "none"}, timeout=900)
        (row,) = csv.DictReader((self.dir / "grades.csv").read_text(encoding="utf-8-sig").splitlines())
        self.assertIn("the record of its launches is cut off", row["notes"])
        self.assertTrue(row["review"])
        return row

    def test_the_judge_of_launches_gives_no_score(self):
        (self.dir / "own").mkdir()
        for path in (ROOT / "mmscan" / "grading" / "handins").glob("*.in"):
            shutil.copy(path, self.dir / "own" / path.stem)
        self.assertEqual(self.grade_with_a_cut_record("mmscan")["score"], "")

    def test_the_judge_of_outputs_takes_no_points(self):
        example = ROOT / "docs" / "histogram"
        shutil.copytree(example / "solution", self.dir / "own")
        self.assertEqual(self.grade_with_a_cut_record(example)["score"], "90")

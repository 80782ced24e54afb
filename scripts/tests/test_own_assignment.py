"""A teacher's own assignment: docs/histogram for real, and the rules on programs that are shell scripts."""

import csv
import json
import os
import shutil
import unittest

from cuda_labs.assignment import ROOT, SCRIPTS
from cuda_labs.compare.words import WordRules, compare_words
from programs import ProgramTest, has_headers, slow

EXAMPLE = ROOT / "docs" / "histogram"
SOLUTION = (EXAMPLE / "solution" / "histogram.cu").read_text()
LAUNCH = "count<<<2, 128>>>(d_numbers, n, d_counts, bins);"
ON_THE_HOST = """for (float x : numbers) counts[int(x * bins)]++;
    cudaMemcpy(d_counts, counts.data(), 4 * bins, cudaMemcpyDefault);"""
THRUST = "#include <thrust/count.h>\n#include <thrust/device_ptr.h>\n"
BY_THRUST = """const thrust::device_ptr<float> first(d_numbers);
    for (int bin = 0; bin < bins; bin++)
        counts[bin] = thrust::count_if(first, first + n,
                                       [=] __device__(float x) { return int(x * bins) == bin; });
    cudaMemcpy(d_counts, counts.data(), 4 * bins, cudaMemcpyDefault);"""
TWO_STEPS = """#include <cstdio>
int h[16], *d;
__global__ void square(int* x) { x[threadIdx.x] = threadIdx.x * threadIdx.x; }
__global__ void twice(int* to, int* from) { to[threadIdx.x] = 2 * from[threadIdx.x]; }
__global__ void both(int* x) { x[threadIdx.x + 8] = 2 * (x[threadIdx.x] = threadIdx.x * threadIdx.x); }
__global__ void nothing() {}
void fetch(int count) { cudaMemcpy(h, d, 4 * count, cudaMemcpyDeviceToHost); }
int main() {
    cudaMalloc(&d, sizeof h), cudaMemset(d, 0, sizeof h);
    WORK
    FILE* files[] = {fopen("a", "w"), fopen("b", "w")};
    for (int i = 0; i < 16; i++) fprintf(files[i / 8], "%d ", h[i]);
}"""
HOST_SQUARE = "for (int i = 0; i < 8; i++) h[i] = i * i; cudaMemcpy(d, h, 32, cudaMemcpyHostToDevice);"
HOST_TWICE = "for (int i = 0; i < 8; i++) h[i + 8] = 2 * h[i];"
MAKEFILE = "run: run.cu\n\tcp run.cu run && chmod +x run\n"
WRITES = '''mkdir out; echo "1.50 2" > out/a.txt; echo 7 > out/1.pgm; echo 8 > out/2.pgm
date +"Time %N"; cat - "$1"'''
CASE = {
    "name": "one",
    "points": 5,
    "arguments": "inputs/shown.txt",
    "stdin": "typed\n",
    "outputs": {"stdout": {"ignore": "^Time"}, "out/a.txt": {}, "out/*.pgm": {"tolerance": 1}},
}


class OwnAssignment(ProgramTest):
    program = SCRIPTS / "grade"

    def put(self, name, text):
        (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
        self.write(name, text)

    def grade(self, assignment="./task", status=0, **variables):
        words = assignment, "class", "--class", "--csv", "grades.csv", "--device", "cpu", "--out", "out"
        self.done = self.run_program(*words, status=status, env={"NVCC": "none", **variables}, timeout=900)
        if status:
            return self.done.stderr
        self.assertNotIn("Traceback", self.done.stderr)
        lines = (self.dir / "grades.csv").read_text(encoding="utf-8-sig").splitlines()
        return {row["submission"]: row for row in csv.DictReader(lines)}


class TheExample(OwnAssignment):
    @slow
    def test_each_hand_in_gets_its_points_and_its_reason(self):
        handins = {
            "right": (SOLUTION, "90", "", ""),
            "no-stride": (SOLUTION.replace("i += gridDim.x * blockDim.x", "i = n"), "40", "", ""),
            "no-atomic": (
                SOLUTION.replace(
                    "atomicAdd(&counts[int(numbers[i] * bins)], 1)", "counts[int(numbers[i] * bins)]++"
                ).replace("<<<2, 128", "<<<1, 128"),
                "90",
                "histogram.cu:11: error: race",
                "checker",
            ),
            "on-the-host": (SOLUTION.replace(LAUNCH, ON_THE_HOST), "0", "no kernel computed the result", ""),
        }
        for name, (source, *_) in handins.items():
            self.put(f"class/{name}/histogram.cu", source)
        self.put("class/right/numbers.h", "#error the teacher's copy must replace this")
        book = self.grade(EXAMPLE)
        for name, (_, score, note, review) in handins.items():
            with self.subTest(name):
                self.assertEqual((book[name]["score"], bool(book[name]["review"])), (score, bool(review)))
                self.assertIn(note, book[name]["notes"])
                self.assertIn(review, book[name]["review"])
        self.assertNotRegex(self.read("out/no-stride/feedback.txt"), "700|large")
        self.assertEqual(book["no-stride"]["notes"], "it fails a hidden case")

    @unittest.skipUnless(os.environ.get("ALL_HANDINS"), "hand-ins with two kernels: set ALL_HANDINS=1")
    def test_a_part_of_the_work_on_the_host_goes_to_review(self):
        grading = {
            "solution": "solution",
            "cases": [{"name": "one", "points": 5, "outputs": {"a": {}, "b": {}}}],
        }
        self.put("task/assignment.json", json.dumps({"program": "two", "grading": grading}))
        steps = {
            "solution": ("square<<<1, 8>>>(d); twice<<<1, 8>>>(d + 8, d); fetch(16);", ""),
            "fused": ("both<<<1, 8>>>(d); fetch(16);", ""),
            "idle": (
                f"square<<<1, 8>>>(d); nothing<<<1, 8>>>(); fetch(16); {HOST_TWICE}",
                "nothing does nothing",
            ),
            "uploaded": (
                f"{HOST_SQUARE} twice<<<1, 8>>>(d + 8, d); fetch(16);",
                "a is right with every launch",
            ),
        }
        for name, (work, _) in steps.items():
            self.put(
                f"{'task' if name == 'solution' else 'class'}/{name}/two.cu", TWO_STEPS.replace("WORK", work)
            )
        book = self.grade()
        for name in "fused", "idle", "uploaded":
            with self.subTest(name):
                self.assertEqual((book[name]["score"], bool(book[name]["review"])), ("5", name != "fused"))
                self.assertIn(steps[name][1], book[name]["review"])

    @unittest.skipUnless(os.environ.get("ALL_HANDINS"), "hand-ins with Thrust: set ALL_HANDINS=1")
    @unittest.skipUnless(has_headers("thrust"), "NVIDIA's headers for Thrust")
    def test_thrust_counts_as_work_on_the_device_if_it_gives_the_result(self):
        for_show = f"{BY_THRUST} counts.assign(bins, 0); {ON_THE_HOST}"
        for name, work in ("by-thrust", BY_THRUST), ("for-show", for_show):
            self.put(f"class/{name}/histogram.cu", THRUST + SOLUTION.replace(LAUNCH, work))
        # In a place that a confined build would not see by itself.
        found = self.run_program("thrust", program=SCRIPTS / "where").stdout.strip()
        shutil.copytree(found, self.dir / "headers")
        book = self.grade(EXAMPLE, THRUST_ROOT=str(self.dir / "headers"))
        self.assertEqual((book["by-thrust"]["score"], book["by-thrust"]["review"]), ("90", ""))
        self.assertEqual(book["for-show"]["score"], "0")
        self.assertIn("no kernel computed the result", book["for-show"]["notes"])

    def test_an_error_in_the_solution_comes_first(self):
        shutil.copytree(EXAMPLE, self.dir / "task")
        self.put("task/solution/histogram.cu", SOLUTION.replace("i < n;", "i <= n;"))
        self.put("class/right/histogram.cu", SOLUTION)
        self.assertRegex(self.grade(status=1), r"the solution fails.*\nhistogram.cu:11: error: read outside")


class TheRules(OwnAssignment):
    def setUp(self):
        super().setUp()
        self.script("task/solution", WRITES)
        self.script("class/right", WRITES)
        self.put("task/inputs/shown.txt", "3 words here\n")
        self.describe([CASE])

    def script(self, folder, text):
        self.put(f"{folder}/run.cu", f"#!/bin/sh\n{text}\n")
        self.put(f"{folder}/Makefile", MAKEFILE)

    def describe(self, cases, **keys):
        grading = {"solution": "solution", "watch": False, "cases": cases, **keys}
        self.put("task/assignment.json", json.dumps({"program": "run", "grading": grading}))

    def test_every_output_counts_and_a_missing_or_extra_file_is_named(self):
        self.script("class/near", WRITES.replace("1.50 2", "1.5\\n  2.0").replace("echo 8", "echo 9"))
        self.script("class/far", WRITES.replace("echo 8", "echo 10"))
        self.script("class/missing", f"{WRITES}; rm out/2.pgm")
        self.script("class/extra", f"{WRITES}; echo 1 > out/3.pgm")
        self.script("class/deaf", WRITES.replace("cat - ", "cat "))
        book = self.grade()
        self.assertEqual(
            {name: (row["score"], row["notes"]) for name, row in book.items()},
            {
                "right": ("5", ""),
                "near": ("5", ""),
                "far": ("0", "one: out/2.pgm is wrong"),
                "missing": ("0", "one: out/2.pgm is missing"),
                "extra": ("0", "one: out/3.pgm is extra"),
                "deaf": ("0", "one: it prints something else"),
            },
        )
        self.assertIn("first in line 1: expected '8', got '10'", self.read("out/far/feedback.txt"))

    def test_workers_take_turns_at_trying_the_solution_again(self):
        self.script("task/solution", f"mkdir ../busy || exit; sleep 0.3; rmdir ../busy; {WRITES}")
        for name in "ab":
            self.script(f"class/{name}", "echo nothing")
        self.assertEqual([row["score"] for row in self.grade().values()], ["0", "0", "5"])

    def test_a_hidden_input_reaches_no_other_run(self):
        self.put("task/inputs/secret.txt", "swordfish\n")
        self.describe([{**CASE, "name": "two", "arguments": "inputs/secret.txt", "hidden": True}, CASE])
        self.script("class/nosy", 'cat inputs/* >> "$TMPDIR/../kept"; cat "$TMPDIR/../kept"; exit 1')
        self.assertEqual(self.grade()["right"]["score"], "10")
        self.assertIn("3 words here", self.read("out/nosy/feedback.txt"))
        self.assertNotIn("swordfish", self.read("out/nosy/feedback.txt") + self.read("out/nosy/results.json"))

    def test_a_solution_that_cannot_be_trusted_stops_the_grading(self):
        self.describe([{**CASE, "outputs": {"stdout": {}}}])
        self.assertRegex(self.grade(status=1), r"two runs differ(.*\n)+.*Time")
        self.describe([{**CASE, "outputs": {"out/*.png": {}}}])
        self.assertIn("It writes no out/*.png", self.grade(status=1))

    def test_a_wrong_or_missing_key_gets_one_line(self):
        without_points = {key: value for key, value in CASE.items() if key != "points"}
        for cases, keys, said in (
            ([CASE], {"provide": []}, 'unknown key "provide"; the nearest right one is "provided"'),
            ([{**CASE, "args": ""}], {}, 'unknown key "args"; the nearest right one is "arguments"'),
            ([{**CASE, "outputs": {"a": {"tolerence": 1}}}], {}, 'the nearest right one is "tolerance"'),
            ([without_points], {}, 'case 1 lacks the key "points"'),
            ([{**CASE, "points": "5"}], {}, '"points" in case 1 must be a number'),
            ([{**CASE, "name": "Score"}], {}, "the gradebook has that column already"),
            ([{**CASE, "outputs": {"stdout": {"ignore": "("}}}], {}, "not a regular expression"),
            ([{**CASE, "arguments": "inputs/absent"}], {}, "inputs/absent, which does not exist"),
            ([CASE], {"provided": ["absent.h"]}, "absent.h is to be provided"),
        ):
            self.describe(cases, **keys)
            (line,) = self.grade(status=1).splitlines()
            self.assertIn(said, line)
        self.put("task/assignment.json", '{"program": "run",\n}')
        self.assertIn("assignment.json:", self.grade(status=1))


class Words(unittest.TestCase):
    def test_numbers_count_by_value_and_all_else_as_it_is(self):
        for expected, actual, rules, same in (
            (b"x=1.50,y=2\n", b"x = 1.5, y = 2.0\r\n", {}, True),
            (b"0.100", b"0.101", {"tolerance": 0.001}, True),
            (b"0.100", b"0.1011", {"tolerance": 0.001}, False),
            (b"2e6", b"2000100", {"relative_tolerance": 1e-4}, True),
            (b"2e6", b"2000300", {"relative_tolerance": 1e-4}, False),
            (b"1.0", b"nan", {"tolerance": 9}, False),
            (b"run2", b"run3", {"tolerance": 9}, False),
            (b"9007199254740993", b"9007199254740992", {}, False),
            (b"1 2", b"1 2 3", {}, False),
            (b"Time 1\na", b"a\nTime 2", {"ignore": "^Time"}, True),
            (b"1.0", b"1.00", {"exact": True}, False),
            (b"P5\n\0\1", b"P5\n\0\2", {"tolerance": 1}, False),
        ):
            with self.subTest(expected=expected, actual=actual):
                self.assertEqual(compare_words(expected, actual, WordRules(**rules)).same, same)

"""`cuda-labs trace`, and the drawing of a cell's neighbours. The expected values follow from the kernels."""

import json
import os
import subprocess
import tempfile
import textwrap
from pathlib import Path

from cuda_labs.trace.copies import downloads
from cuda_labs.trace.neighbours import draw_reads
from cuda_labs.trace.question import Question
from cuda_labs.trace.reading import read_trace
from cuda_labs.watched.log import LOG_VARIABLE, Log
from programs import ROOT, ProgramTest

CASES = Path(__file__).parent / "watched"
TRACED = CASES / "traced.cu"

WAITS = """__global__ void waits(int* flag, int* out) {
    if (threadIdx.x == 32) *flag = 7;
    if (threadIdx.x != 0) return;
    while (*flag == 0) {}
    *out = *flag;
}
__global__ void null(int* out, int* nowhere) { out[0] = VALUE; out[1] = *nowhere; }
int main() {
    int* both;
    cudaMalloc(&both, 8); cudaMemset(both, 0, 8);
    waits<<<1, 64>>>(both, both + 1);
    null<<<1, 1>>>(both, nullptr);
}
"""


def line_of(word):
    return next(n for n, text in enumerate(TRACED.read_text().split("\n"), 1) if text.endswith(f"// {word}"))


class Built(ProgramTest):
    program = ROOT / "scripts" / "cuda-labs"

    @classmethod
    def build(cls, source, flag):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.built = Path(scratch.name, "built")
        subprocess.run([ROOT / "scripts" / "nvcc-cpu", flag, source, "-o", cls.built], check=True)


class TraceTest(Built):
    @classmethod
    def setUpClass(cls):
        cls.build(TRACED, "--check=trace")

    def trace(self, words, status=0, source=None):
        """Its accesses are also given as text, in which a store has an equals sign."""
        self.done = self.run_program(
            "trace", "--json", "out.json", source or self.built, *words.split(), status=status
        )
        self.json = json.loads(self.read("out.json"))
        return [
            f"{one['array']}[{one['index']}]{' =' if one['write'] else ''} {one['value']}"
            for one in self.json["accesses"]
        ]

    def test_the_json_names_the_writer_and_its_accesses(self):
        self.trace("--element out[300]")
        places = [("in", 299, 299), ("weights", 0, 0.25), ("in", 300, 300), ("weights", 1, 0.5)]
        places += [("in", 301, 301), ("weights", 2, 0.25), ("out", 300, 300)]
        accesses = [
            {
                "file": str(TRACED.resolve()),
                "line": line_of("blurred" if array == "out" else "weighted"),
                "array": array,
                "index": index,
                "write": array == "out",
                "value": value,
            }
            for array, index, value in places
        ]
        who = {"kernel": "blur", "launch": 1, "block": [1, 0, 0], "thread": [44, 0, 0]}
        self.assertEqual(self.json, {"format": 1, **who, "accesses": accesses})
        self.assertIn(
            "out[300] was last written by thread 44 of block 1, in launch 1 of blur", self.done.stdout
        )

    def test_a_later_launch_with_two_pointers_into_one_allocation(self):
        accesses = self.trace("--kernel blur --launch 2 --block 0 --thread 5")
        self.assertEqual(accesses[::2], ["in[4] 504.0", "in[5] 505.0", "in[6] 506.0", "out[5] = 505.0"])

    def test_an_element_that_no_thread_wrote(self):
        for words in ("--element out[499] --kernel blur", "--element totals[3] --kernel add_up"):
            self.assertEqual((self.trace(words), self.json["thread"]), ([], None))
            self.assertIn("No thread wrote", self.done.stdout)

    def test_a_shared_value_names_the_thread_that_put_it_there(self):
        self.assertEqual(
            self.trace("--element to.elements[17]"),
            ["from.elements[37] 37.0", "tile[5] = 37.0", "tile[10] 41.0", "to.elements[17] = 41.0"],
        )
        self.assertRegex(
            self.done.stdout,
            rf"tile\[1\]\[1\] += 41 +put there by thread \(1,1\) at line {line_of('staged')}, "
            r"after reading from.elements\[41\]\n",
        )

    def test_a_shared_element_in_one_block_or_in_the_last(self):
        for words, block in (("--element tile[2][3] --block 0,1", 1), ("--element tile[21]", 2)):
            self.trace(words)
            self.assertEqual((self.json["block"], self.json["thread"]), ([0, block, 0], [3, 2, 0]))

    def test_templates_with_arrays_in_dynamic_shared_memory(self):
        self.assertEqual(
            self.trace("--kernel reverse<double> --element data[1]")[1:],
            ["values[1] = 1.5", "owners[1] = -1", "values[2] 2.5", "owners[2] -2", "data[1] = 0.5"],
        )
        self.assertEqual(self.trace("--kernel reverse --launch 2 --element data[0]")[-1], "data[0] = 28")
        self.assertNotIn("called from", self.done.stdout)

    def test_structs_and_vectors(self):
        at = {"x": 6.0, "y": 7.0, "z": 8.0}
        self.assertEqual(
            self.trace("--element p[2].id"),
            ["in[6] 6.0", "in[7] 7.0", "in[8] 8.0", f"p[2] = {at}", "p[2] = -2", "p[2] = 0.0", "p[2] = 2.1"],
        )
        self.assertRegex(self.done.stdout, r"writes +p\[2\].mass\[1\] += 2.1\n")
        whole = {"at": at, "id": -2, "mass": [0.0, 2.1]}
        self.assertEqual(self.trace("--element to[1]"), [f"from[2] {whole}", f"to[1] = {whole}"])

    def test_atomics_and_device_variables(self):
        self.assertEqual(self.trace("--element count"), ["count[0] 28", "count[0] = 30"])
        self.assertEqual(self.trace("--element totals[1]")[2:], ["in[8] 8.0", f"totals[1] = {-8 << 40}"])

    def test_an_array_behind_a_pointer_in_memory(self):
        self.assertEqual(self.trace("--element halves[2]")[1:], ["rows[1][2] 102.0", "halves[2] = 102.0"])

    def test_bytes_that_are_cast_and_a_private_member(self):
        self.assertEqual(
            self.trace("--element pairs[2][1]"),
            [
                "((int32_t*)base)[9] = -4",
                "((int32_t*)base)[9] -4",
                "pairs[5] = -4",
                "counters[2] = {'value_': 6}",
            ],
        )

    def test_a_thread_is_followed_across_a_grid_sync(self):
        accesses = self.trace("--kernel in_phases --element data[1]")
        self.assertEqual(accesses, ["data[0] = 5", "data[2] 7", "data[2] 7", "data[1] = 14"])

    def test_an_error_comes_first_and_a_long_list_is_folded(self):
        accesses = self.trace("--kernel long_sum --element *out -- more", status=1)
        self.assertEqual(
            accesses, [*(f"in[{i}] {i}.0" for i in range(1000)), "in[1000] None", "out[0] = 499500.0"]
        )
        self.assertIn("error: read outside a global array", self.done.stderr)
        self.assertRegex(self.done.stdout, r"(?s)976 folded: 976 reads of in\n.*in\[1000\] +a bad address")

    def test_a_thread_that_waits_by_a_race_and_one_that_faults(self):
        source = self.write("lab.cu", WAITS)
        self.run_program("--check=trace", "-DVALUE=5", source, program=ROOT / "scripts" / "nvcc-cpu")
        accesses = self.trace("--kernel waits --element out[0]", status=1, source="a.out")
        self.assertEqual(accesses[-2:], ["flag[0] 7", "out[0] = 7"])
        accesses = self.trace("-DVALUE=6 --kernel null --element out[0]", status=1, source=source)
        self.assertEqual((accesses[0], len(accesses)), ("out[0] = 6", 2))

    def test_a_question_with_no_answer_says_why(self):
        for words, saying in (
            ("--kernel blurr --element out[1]", "no kernel blurr was launched, only blur, transpose"),
            ("--kernel blur --launch 3 --element out[1]", "blur is launched only 2 times"),
            ("--kernel blur --element output[1]", "blur has in, out, weights"),
            ("--kernel pitched --element row[1]", "pitched has base, "),
            ("--kernel blur --element out[1000]", "outside its array"),
            ("--kernel transpose --block 0 --thread 8", "transpose has 1 x 3 blocks of 8 x 4 threads"),
        ):
            self.assertEqual(self.trace(words, status=2), [])
            self.assertIn(saying, self.done.stderr)
        for words, saying in (
            ("--block 0", "both --block and --thread"),
            ("--element out[i]", "plain numbers"),
            ("--element out[1] --launch 0", "first is 1"),
            ("--block 0 --thread -1", "--thread"),
        ):
            self.assertIn(saying, self.run_program("trace", self.built, *words.split(), status=2).stderr)


class NeighboursTest(Built):
    """As `make review` uses it: from a value of the download to the cells that it was made of."""

    @classmethod
    def setUpClass(cls):
        cls.build(CASES / "neighbours.cu", "--check=trace")

    def ask(self, kernel, question):
        path = self.dir / "log"
        path.unlink(missing_ok=True)
        variables = {**os.environ, LOG_VARIABLE: str(path), **question.variables(self.built)}
        subprocess.run([self.built, kernel], env=variables, check=True)
        return Log(path, self.built, self.dir)

    def assert_drawn(self, kernel, index, expected, **options):
        (download,) = downloads(self.ask(kernel, Question()))
        question = Question(download.source(4 * index))
        trace = read_trace(self.ask(kernel, question), question)
        self.assertEqual((trace.launch, trace.element), (2, f"out[{index}]"))
        drawing = draw_reads(trace, 5, 7, **options).partition("\n")[2]
        self.assertEqual(textwrap.dedent(drawing), textwrap.dedent(expected).strip("\n"))
        self.assertEqual(draw_reads(trace, 4, 7, **options), "")

    def test_a_padded_grid(self):
        expected = """
            column   2    3    4
             row 1   .    1    .
             row 2   2   [.]   .
             row 3   .    1    ."""
        self.assert_drawn("left", 2 * 7 + 3, expected)

    def test_a_shared_tile_and_the_far_edges(self):
        expected = """
            column   6    0    1    2    3
             row 2   .    .    .    .    .
             row 3   .    .    .    .    .
             row 4   1    .   [.]   .    .
             row 0   .    .    1    .    .
             row 1   .    .    .    .    ."""
        self.assert_drawn("tiled", 4 * 7 + 1, expected, wraps=True)

    def test_the_wrong_channel(self):
        expected = """
                     channel 0         channel 1         channel 2
            column   1    2    3       1    2    3       1    2    3
             row 0   .    .    .       .    .    .       .    .    .
             row 1   .    .    1       .   [.]   .       .    .    .
             row 2   .    .    .       .    .    .       .    .    ."""
        self.assert_drawn("colours", 3 * (7 + 2) + 1, expected, channels=3)

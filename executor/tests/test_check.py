"""`cuda-labs check`: each kind of mistake at its line, and nothing in its right twin."""

import errno
import json
import os
import random
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

from cuda_labs.needs import find_nvcc
from cuda_labs.watched.findings import find_mistakes
from cuda_labs.watched.log import LOG_VARIABLE, Log
from cuda_labs.watched.registers import most_threads
from programs import ROOT, ProgramTest, has_headers, slow

CASES = Path(__file__).parent / "watched"
NVCC_CPU = ROOT / "scripts" / "nvcc-cpu"
CXX = os.environ.get("CXX", "c++")
HAS_NVCC = bool(find_nvcc())
WITH_CLANG = "clang" in CXX
WITH_OLD_GCC = not WITH_CLANG and subprocess.getoutput(f"{CXX} -dumpversion").split(".")[0] in ("9", "10")


def marks(source):
    """For each case, its (kind, line) and the other lines that the finding must name. See cases.h."""
    text = source.read_text()
    cases = {name: [None, set()] for name in re.findall(r"CASE\((\w+)\)", text)}
    above = []
    for number, line in enumerate(text.splitlines(), 1):
        code, _, comment = line.partition("// ")
        if comment.startswith("next line: "):
            above.append(comment.removeprefix("next line: "))
        elif code.strip():
            for mark in above + comment.split("; ") if comment else above:
                names, _, kind = mark.partition(": ")
                for name in names.split(", "):
                    if kind:
                        cases[name][0] = kind, number
                    else:
                        cases[name][1].add(number)
            above = []
    return cases


class CheckedTest(ProgramTest):
    program = ROOT / "scripts" / "cuda-labs"

    def build(self, source):
        self.run_program("--check", source, "-o", "checked", program=NVCC_CPU)

    def findings(self, *arguments):
        log = self.dir / "log"
        log.unlink(missing_ok=True)
        self.run_program(*arguments, program=self.dir / "checked", env={LOG_VARIABLE: str(log)})
        return find_mistakes(Log(log, self.dir / "checked", self.dir))

    def check(self, source, *words, status):
        done = self.run_program(
            "check", "--json", "out.json", self.write("lab.cu", source), *words, status=status
        )
        return done, json.loads(self.read("out.json"))


class KindsTest(CheckedTest):
    def run_cases(self, name):
        self.build(CASES / name)
        for case, (expected, related) in marks(CASES / name).items():
            with self.subTest(case):
                if case == "early_fence" and WITH_OLD_GCC:
                    self.skipTest("a wait for a volatile flag: GCC 9 and 10 do not say what is volatile")
                self.assertEqual([finding.text() for finding in self.findings(case, "right")], [])
                if case == "plain_flag" and WITH_CLANG:
                    self.skipTest("a wait by plain reads: clang reads once and loops for ever, as nvcc may")
                if case == "misaligned_vector" and WITH_CLANG:
                    self.skipTest("a misaligned float4: clang 14 does not check the copy of a struct")
                found = self.findings(case, "wrong")
                said = "\n".join(finding.text() for finding in found)
                self.assertEqual(
                    [(one.kind, one.line.number) for one in found], [expected] if expected else [], said
                )
                self.assertLessEqual(related, {line.number for one in found for line in one.lines}, said)

    def test_addresses(self):
        self.run_cases("addresses.cu")

    def test_the_host(self):
        self.run_cases("host.cu")

    def test_data_behind_a_kernels_flag_is_no_error_once_the_host_has_waited_for_the_flag(self):
        source = """
            __managed__ int data, flag;
            __global__ void send() { data = 7; __threadfence_system(); atomicExch_system(&flag, 1); }
            int main(int words, char**) {
                send<<<1, 1>>>();
                while (words > 1 && !__atomic_load_n(&flag, __ATOMIC_ACQUIRE)) {}
                return data - 7;
            }"""
        self.build(self.write("lab.cu", source))
        self.assertEqual([one.severity for one in self.findings("wait")], ["warning"])
        self.assertEqual([one.severity for one in self.findings()], ["error"])

    def test_a_look_at_a_counter_excuses_no_other_launch_and_none_without_a_fence(self):
        source = """
            __managed__ int data, count;
            __global__ void send(bool fence) {
                data = 7;
                if (fence) __threadfence_system();
                atomicAdd(&count, 1);
            }
            int main(int words, char**) {
                int sum = 0;
                for (volatile int launch = 0; launch < words; launch = launch + 1) {
                    send<<<1, 1>>>(words > 1);
                    if (launch == 0) sum += *(volatile int*)&count;
                    sum += data;
                    cudaDeviceSynchronize();
                }
                return sum == 0;
            }"""
        self.build(self.write("lab.cu", source))
        self.assertEqual([one.severity for one in self.findings()], ["error"])
        self.assertEqual([one.severity for one in self.findings("fenced")], ["error"])

    def test_a_wait_for_a_lock_that_the_host_holds_is_no_deadlock(self):
        source = """
            __managed__ int lock = 1;
            __global__ void take() { while (atomicCAS_system(&lock, 0, 1) != 0) {} }
            int main() {
                take<<<1, 1>>>();
                __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
                return cudaDeviceSynchronize();
            }"""
        done, saved = self.check(source, status=3)
        self.assertIn("needs a real GPU", done.stderr)
        self.assertEqual(saved["findings"], [])

    def test_a_threads_own_variables(self):
        self.run_cases("locals.cu")
        for case, saying in (
            ("named_array", "writes `life[16]`, but the memory allocated at"),
            ("named_member", "writes a part of `points[-1]`"),
            ("window", "uses `window[5]`, and the last index is 4"),
        ):
            self.assertIn(saying, self.findings(case, "wrong")[0].text())
        for case, severity in ("sum", "error"), ("set_in_one_arm", "warning"):
            self.assertEqual(self.findings(case, "wrong")[0].severity, severity)

    def test_threads(self):
        self.run_cases("threads.cu")

    def test_races(self):
        self.run_cases("races.cu")

    def test_grids(self):
        self.run_cases("grids.cu")

    @slow
    @unittest.skipUnless(has_headers("thrust", "curand"), "NVIDIA's headers for Thrust and cuRAND")
    def test_libraries(self):
        self.run_cases("libraries.cu")

    def test_locks(self):
        if WITH_OLD_GCC:
            self.skipTest("volatile flags and data: GCC 9 and 10 do not say what is volatile")
        self.run_cases("locks.cu")


# Right as it stands. Each barrier is needed, and each index is tight: `CASE` picks one to spoil.
SPOILABLE = """
#define BARRIER if (spoiled != __COUNTER__) __syncthreads()
#define AT(index) [(index) + (spoiled == __COUNTER__ ? shift : 0)]
__constant__ int spoiled, shift;

__global__ void scan(int* v) {
    extern __shared__ int s[];
    const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    s AT(t) = v AT(i);
    BARRIER;
    for (int gap = 1; gap < blockDim.x; gap *= 2) {
        const int left = t >= gap ? s[t - gap] : 0;
        BARRIER;
        s AT(t) += left;
        BARRIER;
    }
    v AT(i) = s AT(t);
}

__global__ void tally(const int* v, int* bins) {
    __shared__ int own[5];
    if (threadIdx.x < 5) own AT(threadIdx.x) = 0;
    BARRIER;
    atomicAdd(&own AT(threadIdx.x % 5), v AT(blockIdx.x * blockDim.x + threadIdx.x));
    BARRIER;
    if (threadIdx.x < 5) atomicAdd(&bins AT(threadIdx.x), own AT(threadIdx.x));
}

__global__ void product(const int* a, int* c, int n) {
    __shared__ int left[4][4], right[4][4];
    const int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 4 + x, row = blockIdx.y * 4 + y;
    int sum = 0;
    for (int base = 0; base < n; base += 4) {
        left AT(y)[x] = a AT(row * n + base + x);
        right[y] AT(x) = a AT((base + y) * n + column);
        BARRIER;
        for (int k = 0; k < 4; k++) sum += left[y] AT(k) * right AT(k)[x];
        BARRIER;
    }
    c AT(row * n + column) = sum;
}

int* zeros(int n) { int* v; cudaMalloc(&v, n * sizeof(int)); cudaMemset(v, 0, n * sizeof(int)); return v; }
int main(int, char** argv) {
    const int which = atoi(argv[1]), by = atoi(argv[2]), blocks = atoi(argv[3]), threads = atoi(argv[4]);
    cudaMemcpyToSymbol(spoiled, &which, sizeof which);
    cudaMemcpyToSymbol(shift, &by, sizeof by);
    scan<<<blocks, threads, threads * sizeof(int)>>>(zeros(blocks * threads));
    tally<<<blocks, threads>>>(zeros(blocks * threads), zeros(5));
    const int n = 4 * (blocks + 1);
    product<<<dim3(n / 4, n / 4), dim3(4, 4)>>>(zeros(n * n), zeros(n * n), n);
}
"""


class SpoilingTest(CheckedTest):
    def test_a_removed_barrier_or_a_shifted_index_is_found(self):
        self.build(self.write("lab.cu", SPOILABLE))
        places = [
            (number, word)
            for number, line in enumerate(SPOILABLE.splitlines(), 1)
            for word in re.findall(r"BARRIER;|AT\(", line)
            if not line.startswith("#")
        ]
        seeded = random.Random(14)
        for which, (line, word) in enumerate(places):
            sizes = seeded.choice([-3, -2, -1, 1, 2, 3]), seeded.randint(1, 4), seeded.randint(6, 130)
            with self.subTest(line=line, sizes=sizes):
                self.assertEqual(self.findings(-1, *sizes), [])
                root = self.findings(which, *sizes)[0]
                if word == "BARRIER;":
                    self.assertEqual(root.kind, "race", root.text())
                else:
                    self.assertEqual((root.kind, root.line.number), ("out-of-bounds", line), root.text())


RACY = """__global__ void bump(int* x) {
    *x += 1;
}
int main(int, char** argv) {
    int* x;
    cudaMallocManaged(&x, 4);
    *x = 0;
    bump<<<1, atoi(argv[1])>>>(x);
    cudaDeviceSynchronize();
    printf("%d %s\\n", *x, argv[2]);
    fflush(stdout);
    if (argv[2][0] == 'e') exit(7);
    if (argv[2][0] == 'c') *(volatile int*)8 = 1;
    while (argv[2][0] == 'h') clock();
}
"""

ENDS = """#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>
#include <string>
__global__ void idle() {}
int main(int, char** argv) {
    const std::string how = argv[1];
    const rlimit small = {30, 30}, little = {1 << 30, 1 << 30};
    if (how == "usage" || how == "nothing") return how == "usage";
    if (how == "limited") setrlimit(RLIMIT_FSIZE, &small);
    idle<<<1, 1>>>();
    if (how == "self") raise(SIGTERM);
    if (how == "term" || how == "int") kill(getppid(), how == "int" ? SIGINT : SIGTERM);
    if (how == "term" || how == "int" || how == "long") idle<<<2000000000, 1024>>>();
    void* vast;
    if (how == "vast" && setrlimit(RLIMIT_AS, &little) == 0) cudaMalloc(&vast, 2 * little.rlim_cur);
    return how == "fails" ? 7 : 0;
}
"""

TWO_STREAMS = """__global__ void twice(const int* in, int* out) { int value = *in;
    *out = 2 * value; }
int main(int words, char**) {
    int *in, *out, host = 1;
    cudaStream_t stream;
    cudaStreamCreate(&stream); cudaMalloc(&in, 4); cudaMalloc(&out, 4);
    cudaMemcpy(in, &host, 4, cudaMemcpyHostToDevice); twice<<<1, 1, 0, stream>>>(in, out);
    if (words == 1) cudaMemcpy(&host, out, 4, cudaMemcpyDeviceToHost);
}
"""

REGISTERS = """template <int Count>
static __global__ void mix(float* v, int rounds) {
    float r[Count], sum = 0;
#pragma unroll
    for (int k = 0; k < Count; k++) r[k] = v[threadIdx.x] + k;
    for (int n = 0; n < rounds; n++)
#pragma unroll
        for (int k = 0; k < Count; k++) r[k] = r[k] * 0.5f + r[(k + 7) % Count];
#pragma unroll
    for (int k = 0; k < Count; k++) sum += r[k];
    v[threadIdx.x] = sum;
}
int main() {
    float* v;
    cudaMalloc(&v, 4096); cudaMemset(v, 0, 4096);
    mix<8><<<1, 1024>>>(v, 2);
    mix<96><<<1, 288>>>(v, 2);
    mix<96><<<1, 1024>>>(v, 2);
}
"""


class CommandTest(CheckedTest):
    def test_a_finding_as_text_and_as_json(self):
        done, result = self.check(RACY, "-O3", "-arch=sm_80", "--", "3", "--json", status=1)
        self.assertEqual(done.stdout, "3 --json\n")
        self.assertTrue(
            done.stderr.startswith("lab.cu:2: error: race on global memory in bump\n    2 |     *x += 1;\n"),
            done.stderr,
        )
        self.assertIn("`x[0]` in the managed memory allocated at lab.cu:6", done.stderr)
        (finding,) = result["findings"]
        expected = {"kind": "race", "severity": "error", "file": "lab.cu", "line": 2, "kernel": "bump"}
        self.assertEqual((result["format"], {key: finding[key] for key in expected}), (1, expected))
        self.assertEqual([(note["file"], note["line"]) for note in finding["related"]], [("lab.cu", 2)])

    def test_a_checked_program_reports_by_itself_however_it_ends(self):
        self.build(self.write("lab.cu", RACY))
        checked = self.dir / "checked"
        self.assertIn("lab.cu:2: error: race", self.run_program(2, "exit", program=checked, status=1).stderr)
        self.assertRegex(
            self.run_program(2, "crash", program=checked, status=1).stderr,
            r"(?s)lab.cu:2: error: race.*lab.cu:13: error: the program crashed",
        )

        for number in signal.SIGTERM, signal.SIGKILL:
            command = [self.program, "check", "--json", "out.json", checked, "--", "2", "hang"]
            (self.dir / "out.json").unlink(missing_ok=True)
            with subprocess.Popen(
                command, cwd=self.dir, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
            ) as run:
                run.stdout.readline()
                while number == signal.SIGKILL and not (self.dir / "out.json").exists():
                    time.sleep(0.1)
                run.send_signal(number)
                run.communicate(timeout=60)
            self.assertEqual(run.returncode, 1 if number == signal.SIGTERM else -number)
            self.assertEqual(
                [finding["line"] for finding in json.loads(self.read("out.json"))["findings"]], [2]
            )

    @slow
    def test_a_run_that_was_not_seen_to_a_good_end_does_not_pass(self):
        self.build(self.write("lab.cu", ENDS))

        def checked(how, status, saying, **options):
            self.write("out.json", '{"complete": true}')
            words = ("check", "--json", "out.json", "checked", "--", how)
            done = self.run_program(*words, status=status, **options)
            self.assertIn(f"cuda-labs check: {saying}", done.stderr.splitlines()[-1])
            result = json.loads(self.read("out.json"))
            return result["complete"], result["exit_status"], result["launched"]

        self.assertEqual(checked("good", 0, "no mistakes found"), (True, 0, True))
        self.assertEqual(checked("fails", 4, "the program failed with exit status 7"), (True, 7, True))
        self.assertEqual(checked("nothing", 4, "the program launched no kernel"), (True, 0, False))
        self.assertEqual(checked("usage", 4, "the program failed with exit status 1 and"), (True, 1, False))
        self.run_program("usage", program=self.dir / "checked", status=4)
        for how, number in ("term", signal.SIGTERM), ("int", signal.SIGINT), ("self", signal.SIGTERM):
            self.assertEqual(checked(how, 128 + number, "the program was stopped"), (False, None, True))
        self.assertFalse(checked("vast", 3, "the rest of the run needs a real GPU: this machine has no")[0])
        self.assertFalse(checked("limited", 2, "the run was not checked to its end: the log in")[0])

        log = self.dir / "log"
        self.assertIn("not built by", Log(log, self.dir / "checked", self.dir).gap)
        self.run_program("limited", program=self.dir / "checked", env={LOG_VARIABLE: str(log)}, status=2)
        self.assertIn(os.strerror(errno.EFBIG), Log(log, self.dir / "checked", self.dir).gap)

        self.run_program("-c", "lab.cu", program=NVCC_CPU)
        self.build("lab.o")
        self.assertFalse(
            checked("good", 2, "the run was not checked to its end: idle was compiled without")[0]
        )

    @slow
    def test_a_long_run_shows_its_progress_on_a_terminal(self):
        self.build(self.write("lab.cu", ENDS))
        ours, terminal = os.openpty()
        with subprocess.Popen([self.dir / "checked", "long"], stderr=terminal) as run, open(ours) as said:
            os.close(terminal)
            lines = said.readline(), said.readline()
            run.terminate()
        self.assertIn("A smaller input would do", lines[0])
        self.assertRegex(lines[1], r"after \d+ s, in launch 2 \(idle\), block [\d,]+ of 2,000,000,000")

    def test_a_default_stream_per_thread_does_not_wait_for_other_streams(self):
        self.check(TWO_STREAMS, status=0)
        (found,) = self.check(TWO_STREAMS, "--default-stream", "per-thread", status=1)[1]["findings"]
        self.assertEqual((found["kind"], found["line"]), ("race", 8))
        self.run_program(
            "--check", "--default-stream=per-thread", "lab.cu", "-o", "checked", program=NVCC_CPU
        )
        (upload,) = self.findings("and no download")  # a small one does arrive in time
        self.assertEqual((upload.kind, upload.severity, upload.line.number), ("race", "warning", 1))

    @unittest.skipUnless(HAS_NVCC, "counting registers needs nvcc")
    def test_a_block_with_too_many_registers_is_refused(self):
        (found,) = self.check(REGISTERS, status=1)[1]["findings"]
        self.assertEqual((found["kind"], found["line"], found["kernel"]), ("refused-launch", 18, "mix"))
        self.run_program("--check", "-maxrregcount=64", "lab.cu", "-o", "checked", program=NVCC_CPU)
        self.assertIn("no mistakes found", self.run_program(program=self.dir / "checked").stderr)

    def test_the_largest_block_is_that_of_cudas_occupancy_calculator(self):
        self.assertEqual(
            [most_threads(n) for n in (64, 65, 80, 96, 128, 129, 255)], [1024, 896, 768, 640, 512, 384, 256]
        )

    def test_a_variable_in_the_last_statement_is_watched(self):
        source = "__global__ void k();\nint main() { k<<<1, 5>>>(); }\n"
        source += "__global__ void k() { __shared__ int s[4]; s[threadIdx.x] = 1; }"
        (finding,) = self.check(source, status=1)[1]["findings"]
        self.assertEqual((finding["kind"], finding["line"]), ("out-of-bounds", 3))

    def test_a_long_overrun_of_the_outermost_variable_spares_the_checker(self):
        source = """__shared__ int zeros[8]; __device__ int values[8] = {1};
            __global__ void spill_shared(int n) { for (int i = 0; i < n; ++i) zeros[i] = -1; }
            __global__ void spill_global(int n) { for (int i = 0; i < n; ++i) values[i] = -1; }
            int main() { spill_shared<<<1, 1>>>(4000); spill_global<<<1, 1>>>(4000); }"""
        _, result = self.check(source, status=1)
        found = [(finding["kind"], finding["line"], finding["count"]) for finding in result["findings"]]
        self.assertEqual(found, [("out-of-bounds", 2, 3992), ("out-of-bounds", 3, 3992)])
        self.assertTrue(result["complete"])

    @slow
    def test_what_cannot_be_checked_has_a_status_of_its_own(self):
        waits = "__global__ void k(volatile int* x) { if (blockIdx.x) *x = 1; while (!*x); }"
        if WITH_OLD_GCC:  # which does not say what is volatile, so that wait is only a thread that runs long
            waits = waits.replace("!*x", "!atomicAdd((int*)x, 0)")
        waits += "int main() { int* x; cudaMalloc(&x, 4); cudaMemset(x, 0, 4); k<<<2, 1>>>(x); }"
        for source, status, saying in (
            ("int main() { oops; }", 2, "lab.cu:1"),
            ("#include <cublas_v2.h>", 3, "cuBLAS"),
            (waits, 3, "waits at lab.cu:1"),
        ):
            with self.subTest(saying):
                done, result = self.check(source, status=status)
                self.assertIn(saying, done.stderr)
                self.assertFalse(result["complete"])

    def test_a_wrong_command_line_loses_nothing(self):
        self.write("lab.cu", RACY)
        self.assert_refused("check", status=2, saying="name a source")
        self.assert_refused("check", "--json", "lab.cu", "other.cu", status=2, saying="would overwrite")
        self.assertIn("absent.cu", self.run_program("check", "absent.cu", status=2).stderr)
        self.assertIn("not built by", self.run_program("check", "/bin/true", status=2).stderr)

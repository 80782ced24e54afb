"""`cuda-labs check` on threads that run for long."""

import json
import subprocess

from programs import ROOT, ProgramTest, slow

# It runs until a file with the name of its argument appears.
SOURCE = """#include <unistd.h>
__global__ void count(const char* stop) {
    for (unsigned i = 1; i % 100000000 != 0 || access(stop, F_OK) != 0; ++i) asm("");
}
int main(int, char** argv) {
    char* stop;
    cudaMallocManaged(&stop, 16);
    count<<<1, 2>>>(strcpy(stop, argv[1]));
    return cudaDeviceSynchronize();
}
"""


@slow
class EndlessTest(ProgramTest):
    program = ROOT / "scripts" / "cuda-labs"

    def start(self, name):
        command = [self.program, "check", "--json", f"{name}.json", "checked", "--", name]
        run = subprocess.Popen(command, cwd=self.dir, stderr=subprocess.PIPE, text=True)
        self.addCleanup(run.kill)
        return run

    def findings(self, name):
        findings = json.loads(self.read(f"{name}.json"))["findings"]
        return [(one["kind"], one["severity"], one["line"]) for one in findings]

    def test_a_long_thread_is_named_and_is_a_finding_only_if_it_is_stopped(self):
        source = self.write("lab.cu", SOURCE)
        self.run_program("--check", source, "-o", "checked", program=ROOT / "scripts" / "nvcc-cpu")
        ends, stopped = self.start("ends"), self.start("stopped")
        for run in ends, stopped:
            self.assertIn(
                "thread 0 of block 0 has run for 10 seconds, and is now at lab.cu:3", run.stderr.readline()
            )

        stopped.terminate()
        stopped.communicate(timeout=60)
        self.assertEqual(
            (stopped.returncode, self.findings("stopped")), (128 + 15, [("endless", "warning", 3)])
        )
        self.write("ends", "")
        ends.communicate(timeout=60)
        self.assertEqual((ends.returncode, self.findings("ends")), (0, []))

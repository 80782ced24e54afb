"""A seventh assignment for the tests of the student's tools. Its program and its GPU are shell scripts."""

import csv
import json

from cuda_labs.assignment import SCRIPTS, Assignment
from cuda_labs.sweep.plan import load_plan
from programs import ProgramTest

# toy OUTPUT GRID_X GRID_Y --block N ...: a run takes the next number in the file times-N, in milliseconds.
PROGRAM = r"""#!/bin/bash
cd "$(dirname "$0")/.."
if [[ $1 == --engine ]]; then
    echo right >"$3" && echo '{"size": {"x": 100, "y": 20}}' >"$7" && exit
fi
echo "$2 $3 $5 $7" >>runs
if [[ -f fault-$5 ]]; then source "./fault-$5"; fi
echo "${answer:-right}" >"$1"
ms=$(sed -n "$(grep -c " $5 $7" runs)p" "times-$5")
echo "{\"grid\": [$2, $3], \"seconds\": {\"compute\": ${ms:-7}e-3, \"copy\": 2e-3}}" >"$9"
"""

DESCRIPTION = {
    "title": "Toy",
    "course": "Toys 101",
    "program": "toy",
    "sweep": {
        "parameters": {"block": "block side"},
        "repeats": 3,
        "also": {"copy": "copies"},
        "problems": [
            {
                "name": "100 × 20",
                "arguments": "{out} {grid}",
                "options": "--block {block}",
                "cover": [100, 20],
                "values": {"block": [4, 8, 16]},
            }
        ],
    },
    "report": {"file": "{name}-report.pdf", "expected": {"block": [8, 16]}},
    "handin": {"archive": "{name}.tar", "files": ["toy.cu"]},
}


class ToyTest(ProgramTest):
    program = SCRIPTS / "cuda-labs"

    def setUp(self):
        super().setUp()
        (self.dir / "built" / "handin").mkdir(parents=True)
        self.write("built/handin/toy.cu", "// the kernel\n")
        self.script("built/toy", PROGRAM)
        self.script("built/which-gpu", "#!/bin/sh\necho Toy Card\n")
        self.describe()
        # The first of block 4 is the warm-up.
        for block, times in {4: "900 30 10 20", 8: "5 6 4", 16: "8 8 5.5"}.items():
            self.write(f"times-{block}", times.replace(" ", "\n"))

    def script(self, name, text):
        (self.dir / self.write(name, text)).chmod(0o755)

    def describe(self, **sweep):
        self.write("assignment.json", json.dumps({**DESCRIPTION, "sweep": {**DESCRIPTION["sweep"], **sweep}}))

    @property
    def plan(self):
        return load_plan(Assignment(self.dir))

    def without_matplotlib(self):
        (self.dir / "hidden").mkdir(exist_ok=True)
        self.write("hidden/matplotlib.py", "raise ImportError")
        return {"PYTHONPATH": str(self.dir / "hidden"), "CUDA_LABS_DEVICE": None, "SLURM_JOB_ID": None}

    def sweep(self, *options, status=0):
        arguments = ("sweep", ".", "--built", "built", *options)
        return self.run_program(*arguments, status=status, env=self.without_matplotlib())

    def columns(self, *names, file="sweep.csv"):
        return [tuple(row[name] for name in names) for row in csv.DictReader(self.read(file).splitlines())]

"""The autograder, set up and run as Gradescope does it.

The layout, the keys and their values are from Gradescope's "Autograder Specifications" and "Best Practices".
"""

import json
import os
import shutil
import sys
import zipfile

from cuda_labs.assignment import SCRIPTS
from programs import slow
from test_grade import GRADING, MAKEFILE, RIGHT, GradeTest, handin, tarred

NUMBER = (int, float)
FORMATS = ("text", "html", "simple_format", "md", "ansi")
VISIBILITIES = ("hidden", "after_due_date", "after_published", "visible")
SHARED_KEYS = {
    "score": NUMBER,
    "output": (str,),
    "output_format": FORMATS,
    "visibility": VISIBILITIES,
    "extra_data": (dict,),
}
TOP_KEYS = SHARED_KEYS | {
    "execution_time": NUMBER,
    "test_output_format": FORMATS,
    "test_name_format": FORMATS,
    "stdout_visibility": VISIBILITIES,
    "tests": (list,),
    "leaderboard": (list,),
}
TEST_KEYS = SHARED_KEYS | {
    "max_score": NUMBER,
    "status": ("passed", "failed"),
    "name": (str,),
    "name_format": FORMATS,
    "number": (str,),
    "tags": (list,),
}


class Autograder(GradeTest):
    def results(self, name):
        results = json.loads(self.read(name))
        self.assertIn("score", results)
        for entry, keys in [(results, TOP_KEYS), *((test, TEST_KEYS) for test in results.get("tests", []))]:
            for key, value in entry.items():
                self.assertTrue(type(value) in keys[key] or value in keys[key], (key, value))
        return results

    def submit(self, files, status=0):
        for name in "submission", "results":
            shutil.rmtree(self.dir / "autograder" / name, ignore_errors=True)
            (self.dir / "autograder" / name).mkdir()
        self.put({"autograder/submission/Last-First.tar.gz": tarred(files)})
        self.run_program(program=self.dir / "autograder/run_autograder", status=status, env=self.image)
        return self.results("autograder/results/results.json")

    def test_a_student_sees_only_the_json_so_the_probe_is_in_it(self):
        probe = {"name": "small", "size": [2, 1], "grid": [1, 1], "cells": [[1, 0]], "hint": "look here"}
        self.settings({**GRADING, "probes": [probe], "probe_arguments": ""})
        self.put(handin('echo 9 > "$4"', "wrong/"))
        for _ in "graded", "saved":
            self.grade("wrong", "--results-json", "results.json")
            output = self.results("results.json")["output"]
            self.assertIn("probe.csv:\n0.0,100.0\n\nprobe-expected.csv:\n0.0,100.0", output)

    @slow
    def test_the_zip_grades_without_root_and_always_leaves_a_result(self):
        self.put({"task/reference/cases.tsv": "", "task/grading/handins/copy.cu.in": ""})
        self.run_program("autograder", "task", "--data", "course files", program=SCRIPTS / "cuda-labs")
        source = self.dir / "autograder/source"
        with zipfile.ZipFile(self.dir / "task-autograder.zip") as archive:
            for name in "setup.sh", "run_autograder":
                self.assertEqual(archive.getinfo(name).external_attr >> 16, 0o100755)
            self.assertEqual(
                [name for name in archive.namelist() if "handins/" in name or "tests/" in name], []
            )
            archive.extractall(source)
        if os.geteuid() != 0 or not all(
            shutil.which(name, path="/usr/bin") for name in ("c++", "g++", "make")
        ):
            self.skipTest("running an autograder: it needs root, and the system's g++ and make")
        # Only root may be able to reach a compiler from conda.
        (self.dir / "python3").symlink_to(sys.executable)
        for name in "bwrap", "unshare":  # its containers allow neither
            (self.dir / name).symlink_to(shutil.which("false"))
        (self.dir / "cmake").symlink_to(shutil.which("false"))  # or setup.sh would install one
        self.image = {**dict.fromkeys(os.environ), "PATH": f"{self.dir}:/usr/bin:/bin"}
        self.dir.chmod(0o755)
        (self.dir / "autograder").chmod(0o755)
        source.chmod(0o755)
        os.chmod(shutil.copy(source / "run_autograder", source.parent), 0o755)
        self.run_program(source / "setup.sh", program=shutil.which("bash"), env=self.image)

        secrets = f"{source}/cuda-labs/course/a.csv {source}/cuda-labs/build/release/task/handin/copy.cu"
        checks = f"\ttest `id -u` != 0 && $(CUDA) -V && ! touch {source}/../results/results.json\n"
        checks += f"\tfor file in {secrets} ../../control/handin/copy.cu; do ! cat $$file || exit 1; done\n"
        results = self.submit({**handin(f'[ "$(id -u)" != 0 ] && {RIGHT}'), "Makefile": MAKEFILE + checks})
        self.assertEqual(results["score"], 90, results)

        needs_gpu = {"copy.cu": "#include <mma.h>\n", "Makefile": "copy:\n\t$(CUDA) copy.cu -o copy\n"}
        self.assertIn("Not graded", self.submit(needs_gpu, status=1)["output"])

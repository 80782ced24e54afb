"""One run of scripts/grade and the next, on test_grade.py's made-up assignment."""

import json
import os
import shutil
import signal
import subprocess
from datetime import datetime, timezone

from cuda_labs.assignment import ROOT, SCRIPTS
from programs import NO_GPU
from test_grade import HALF, MAKEFILE, RIGHT, GradeTest, handin, tarred, zipped


class Outputs(GradeTest):
    def test_the_gradebook_the_feedback_and_the_results(self):
        self.put({"half.tar.gz": tarred(handin(HALF, "half/"))})
        self.grade("half.tar.gz", "--results-json", "results.json")
        self.assertRegex(
            self.read("grades.csv"),
            "^\ufeffsubmission,a,b,score,writeup,notes,review,remarks,key\n"
            "half,60,0,60,,b: wrong output,,,[a-z-]{13}\n$",
        )
        self.assertRegex(self.done.stdout, r"half +60 +0 +60 +b: wrong output")
        feedback = self.read("task-grades/half/feedback.txt")
        self.assertIn("$ ./copy b.csv 4 3 output.csv\n  different: expected 1 row of 2 values", feedback)
        self.assertTrue((self.dir / "task-grades/half/b.png").read_bytes().startswith(b"\x89PNG"))
        results = json.loads(self.read("results.json"))
        tests = [
            (test["name"], test["score"], test["max_score"], test["status"]) for test in results["tests"]
        ]
        self.assertEqual((results["score"], tests), (60, [("a", 60, 60, "passed"), ("b", 0, 30, "failed")]))
        self.assertEqual(self.read("task-grades/half/results.json"), self.read("results.json"))

    def test_names_stay_text_and_apart(self):
        names = ["@x", "007", "a\x1b[2Jb", "one/same", "two/same"]
        for name in names:
            self.put(handin(HALF if "two" in name else RIGHT, f"{name}/"))
        expected = {"'@x": ("90",), "'007": ("90",), "a [2Jb": ("90",), "same": ("90",), "same (2)": ("60",)}
        self.assert_grades(self.grade(*names), expected)
        self.assertNotIn("\x1b", self.done.stdout + self.done.stderr)

    def test_mistakes_on_the_command_line_are_named_before_any_work(self):
        self.put({"good.zip": zipped(handin())})
        for words, status, saying in (
            (["absent"], 1, "absent"),
            (["good.zip", "--csv", "good.zip"], 2, "would be overwritten"),
            (["good.zip", "--csv", "nowhere/grades.csv"], 1, "no directory nowhere"),
            (["good.zip", "--data", "task"], 1, "needs a.csv"),
            (["good.zip", "--device", "gpu"], 1, "--device cpu"),
        ):
            self.assert_refused(*self.arguments(*words), status=status, saying=saying, env=NO_GPU)
        job = {**NO_GPU, "SLURM_JOB_ID": "1"}
        self.assert_refused(
            *self.arguments("good.zip", "--device", "auto"), status=1, saying="--gres", env=job
        )


class Resuming(GradeTest):
    def setUp(self):
        super().setUp()
        for name in "pqr":
            self.student(name)

    def arguments(self, *words):
        return super().arguments("--unconfined", *words)  # so that each build can leave word of itself

    def student(self, name, script=RIGHT):
        self.put(
            {
                **handin(script, f"class/{name}/"),
                f"class/{name}/Makefile": f"{MAKEFILE}\techo {name} >> '{self.dir}/built'\n",
            }
        )

    def built(self):
        names = self.read("built").split()
        self.write("built", "")
        return "".join(sorted(names))

    def test_an_interrupted_run_goes_on_where_it_was(self):
        os.mkfifo(self.dir / "waiting")
        self.student(
            "q", f"if [ -p '{self.dir}/waiting' ]; then echo > '{self.dir}/waiting'; sleep 600; fi; {RIGHT}"
        )
        (self.dir / "tmp").mkdir()
        command, environment = (
            [self.program, *self.arguments("class")],
            {**os.environ, "TMPDIR": f"{self.dir}/tmp"},
        )
        with subprocess.Popen(command, cwd=self.dir, env=environment, stderr=subprocess.DEVNULL) as grade:
            subprocess.run(["cat", self.dir / "waiting"], timeout=120, stdout=subprocess.DEVNULL)
            grade.terminate()
        self.assertEqual((grade.returncode, self.built()), (128 + signal.SIGTERM, "pq"))
        self.assertEqual(os.listdir(self.dir / "tmp"), [])
        (self.dir / "waiting").unlink()
        self.assert_grades(self.grade("class"), dict.fromkeys("pqr", ("90",)))
        self.assertEqual(self.built(), "qr")

    def test_a_killed_worker_gives_no_verdict_and_is_tried_again(self):
        self.student("q", f"[ -e '{self.dir}/calm' ] || kill -KILL $PPID; {RIGHT}")
        book = self.grade("class", "--jobs", "2", "--canvas", "canvas.csv")
        self.assert_grades(book, {"p": ("90",), "q": ("", "process was ended"), "r": ("90",)})
        self.assertNotIn("q,", self.read("canvas.csv"))
        self.assertNotIn("GPU", self.done.stderr + self.read("task-grades/q/feedback.txt"))
        self.write("calm", "")
        self.assertEqual([self.grade("class")["q"][name] for name in ("score", "review")], ["90", ""])
        self.assertEqual(self.built(), "pqqr")

    def test_a_change_is_graded_again(self):
        self.grade("class")
        self.student("q", HALF)
        self.assertEqual(self.grade("class")["q"]["score"], "60")
        self.assertEqual(self.built(), "pqqr")
        self.put({"task/grading/helper.py": ""})
        self.grade("class")
        self.assertEqual(self.built(), "pqr")
        self.grade("class", "--again")
        self.assertEqual(self.built(), "pqr")
        self.write("course files/a.csv", "7.000\n")
        self.grade("class")
        self.assertEqual(self.built(), "pqr")

    def test_a_grade_says_how_it_came_about_and_a_resubmission_keeps_the_earlier_one(self):
        self.grade("class/q", "--exact")
        first = json.loads(self.read("task-grades/q/grade.json"))
        self.assertEqual(first["options"], "--timeout 60 --memory 4096 --exact --data 'course files'")
        self.assertTrue(first["version"].startswith((ROOT / "VERSION").read_text().strip()))
        self.assertLessEqual(datetime.fromisoformat(first["date"]), datetime.now(timezone.utc))
        sums = [f"{digest}  class/q/{name}\n" for name, digest in first["handin"].items()]
        done = self.run_program("-c", program=shutil.which("sha256sum"), input="".join(sums))
        self.assertEqual(done.stdout.count(": OK"), 3)
        self.student("q", HALF)
        for options in [], ["--again"]:
            self.grade("class/q", *options)
        self.assertEqual(os.listdir(self.dir / "task-grades/q/earlier"), ["1"])
        self.assertEqual(json.loads(self.read("task-grades/q/earlier/1/grade.json")), first)

    def test_a_job_array_grades_each_once_and_writes_one_gradebook(self):
        with_slurm = ROOT / "common" / "testing" / "with-slurm"
        check = subprocess.run([with_slurm, "--check"], capture_output=True, text=True)
        if check.returncode:
            self.skipTest(check.stdout.strip())
        submit = ["sbatch", "--wait", "--array=0-1", SCRIPTS / "grade-array.sh", *self.arguments("class")]
        self.run_program(*submit, program=with_slurm)
        self.assert_grades(self.gradebook(), dict.fromkeys("pqr", ("90",)))
        self.assertEqual(self.built(), "pqr")
        logs = sorted(path.read_text().count(": 90 of 90") for path in self.dir.glob("slurm-*.out"))
        self.assertEqual(logs, [1, 2])

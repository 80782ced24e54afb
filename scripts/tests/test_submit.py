"""Every directory's submit.sh, under real Slurm and under plain bash."""

import csv
import shutil
import subprocess

from programs import DATA, ROOT
from project_copy import ProjectTest, project

WITH_SLURM = ROOT / "common" / "testing" / "with-slurm"
UMD, OTHER = "gpu gres:gpu:a100_1g.5gb", "gpu gres:gpu:1"
# Each job's partition and GPU, and a line of its output.
JOBS = {
    "game-of-life": (UMD, "equals board.512x512.100.csv"),
    "2d-stencil": (UMD, "equals 512x512-output.csv"),
    "video-effect": (UMD, "equals bounce-blur-9.csv"),
    "tiled-matmul": ("a100 gres:gpu:1", "prints Test PASSED"),
    "mmscan": (OTHER, "prints TEST PASSED"),
    "cuda-basics": (OTHER, "Test completed successfully."),
}
# Prints what Slurm understood of the #SBATCH lines, and then the job's output.
# sbatch --wait would be slower: it looks ever more seldom.
SUBMIT = """[[ -z $PARTITION ]] || export SBATCH_PARTITION=$PARTITION
job=$(sbatch --parsable --output=job.out "$@") || exit
while [[ $(squeue --noheader) ]]; do sleep 0.3; done
squeue --noheader --states=all --format='%P %b %a'
cat job.out
exit "$(scontrol show job "$job" | sed -n 's/.* ExitCode=\\([0-9]*\\):0.*/\\1/p')"
"""


class UnderSlurm(ProjectTest):
    def setUp(self):
        check = subprocess.run([WITH_SLURM, "--check"], capture_output=True, text=True)
        if check.returncode:
            self.skipTest(f"jobs under Slurm: {check.stdout.strip()}")

    def sbatch(self, *arguments, **options):
        return self.run_here(WITH_SLURM, "bash", "-c", SUBMIT, "submit", *arguments, **options)

    def test_each_job_has_the_courses_lines_and_passes(self):
        self.assertEqual({path.parent.name for path in ROOT.glob("*/submit.sh")}, set(JOBS))
        for name, (request, line) in JOBS.items():
            with self.subTest(name):
                self.enter(name)
                output = self.sbatch("submit.sh", "DEVICE=cpu")
                self.assertIn(request, output.replace("gres/", "gres:"))
                self.assertIn(line, output)

    def test_a_job_without_a_gpu_fails_and_names_gres(self):
        for name, task in (("2d-stencil", []), ("2d-stencil", ["sweep"]), ("cuda-basics", [])):
            self.enter(name)
            output = self.sbatch(
                "--gres=none", "submit.sh", *task, status=1 + len(task), CUDA_VISIBLE_DEVICES=""
            )
            self.assertIn("--gres=gpu:1", output)

    def test_the_sweep_from_the_top_directory_with_account_and_partition(self):
        self.enter("tiled-matmul")
        settings = ("DEVICE=cpu", "REPEATS=1", "TIMES_ONLY=1", "RESULTS=my $results")
        output = self.sbatch(
            "-A",
            "class",
            "tiled-matmul/submit.sh",
            "sweep",
            *settings,
            cwd=project(),
            PARTITION="p100",
        )
        self.assertRegex(output, "p100 gres.gpu:1 class")
        rows = csv.DictReader((project() / "my $results" / "sweep.csv").read_text().splitlines())
        self.assertEqual([(row["status"], row["runs"]) for row in rows], [("ok", "1")] * 6)


class UnderBash(ProjectTest):
    def setUp(self):
        self.enter("2d-stencil")
        self.data = self.scratch()

    def submit(self, *arguments, **options):
        return self.run_here("bash", self.dir / "submit.sh", *arguments, cwd=self.data.parent, **options)

    def supply_course_files(self):
        shutil.copy(DATA / "stencil" / "32x32-input.csv", self.data)
        return shutil.copy(self.dir / "reference" / "32x32-output.csv", self.data)

    def test_the_courses_files_are_compared(self):
        setting = f"DATA={self.data.name}"
        self.assertIn("none of the course's files", self.submit(setting, status=1))
        answer = self.supply_course_files()
        self.assertIn("1 passed, 0 failed, 3 skipped", self.submit(setting))
        with open(answer, "a") as file:
            file.write("9")
        self.assertIn("a case failed", self.submit(setting, status=1))

    def test_modules_are_loaded_where_there_are_any(self):
        self.supply_course_files()
        (self.data / "init").mkdir()
        (self.data / "init" / "bash").write_text('module() { echo "module $*"; [[ $2 != absent ]]; }')
        options = {"MODULESHOME": str(self.data), "DATA": str(self.data)}
        self.assertIn("module load cuda\n", self.submit(**options))
        output = self.submit("MODULES=absent cuda/11.6", **options)
        self.assertRegex(output, "without the module absent.*\nmodule load cuda/11.6\n")

    def test_wrong_arguments_are_named(self):
        for word, saying in (("swep", "'swep'"), ("DEVICE=tpu", "'tpu'"), ("DATA=absent", "not a directory")):
            self.assertIn(saying, self.submit(word, status=2))
        copy = shutil.copy(self.dir / "submit.sh", self.data)
        self.assertIn("from the directory 2d-stencil", self.run_here("bash", copy, cwd=self.data, status=2))

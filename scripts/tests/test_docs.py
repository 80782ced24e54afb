"""The pages: their links lead somewhere, and their examples print what they show."""

import re
import shutil
import subprocess

from programs import NO_GPU, ROOT, ProgramTest

FENCED = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *ROOT.glob("*/README.md"), *ROOT.glob("*/*/README.md"), *ROOT.glob("docs/*.md")]


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Links(ProgramTest):
    def test_each_leads_to_a_file_and_a_heading(self):
        for page in PAGES:
            for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
                with self.subTest(f"{page.relative_to(ROOT)}: {link}"):
                    name, _, anchor = link.partition("#")
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))


class Examples(ProgramTest):
    """They run in a likeness of the top directory, with nothing built."""

    program = shutil.which("bash")

    def setUp(self):
        super().setUp()
        unsteady = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / "game-of-life", self.dir / "game-of-life", symlinks=True, ignore=unsteady)
        # Links keep the tools where nvcc-cpu has built its runtime already.
        for name in "VERSION", "common", "executor", "cuda-basics", "data", "docs", "scripts":
            (self.dir / name).symlink_to(ROOT / name)

    def follow(self, page, heading, before="", status=0):
        """Runs the section's first block. The next is its output, where ... stands for anything."""
        section = (ROOT / "docs" / page).read_text(encoding="utf-8").split(f"# {heading}\n")[1]
        (_, commands), (_, shown) = FENCED.findall(section)[:2]
        environment = {**NO_GPU, **dict.fromkeys(("MAKEFLAGS", "VARIANT")), "NVCC": "none"}
        done = self.run_program(
            "-ec", before + commands, status=status, env=environment, stderr=subprocess.STDOUT
        )
        self.assertRegex(done.stdout, "(?m)^" + ".*".join(map(re.escape, shown.split("..."))))

    def test_a_first_grading(self):
        self.follow("graders.md", "A first run")

    def test_an_assignment_of_ones_own(self):
        self.follow("graders.md", "Your own assignment")

    def test_comparing_two_outputs(self):
        self.follow("graders.md", "Comparing two outputs", status=1)
        self.assertIn("where.png", self.files())

    def test_the_front_page(self):
        self.follow("../README.md", "Find a student's mistake", "PATH=$PWD/scripts:$PATH\n", status=1)

    def test_finding_a_mistake(self):
        self.follow("check.md", "Finding a mistake", status=1)

    def test_a_trace(self):
        self.follow("trace.md", "Where a wrong value comes from")

    def test_a_profile(self):
        self.follow("profile.md", "Why a kernel is slow")

    def test_nvcc_cpu(self):
        self.follow("host-executor.md", "nvcc-cpu")

    def test_an_access_out_of_bounds(self):
        self.follow(
            "host-executor.md", "Finding an out-of-bounds access", "PATH=$PWD/scripts:$PATH\n", status=1
        )

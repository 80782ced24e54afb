"""A copy of the project and of what is built in it, under a path with a space, for tests that run make."""

import atexit
import functools
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from programs import ROOT

BUILD = Path("build") / os.environ.get("VARIANT", "release")
# The settings of the make that runs the tests stay in the environment, so the copy needs no rebuilding.
UNSET = ("MAKEFLAGS", "SLURM_JOB_ID", "CUDA_LABS_DEVICE", "MODULESHOME", "BASH_FUNC_module%%", "COURSE_DATA")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in UNSET}
ENVIRONMENT["PYTHON"] = sys.executable


@functools.cache
def project():
    home = tempfile.TemporaryDirectory()
    atexit.register(home.cleanup)
    root = Path(home.name) / "my labs"
    left_out = (".*", "build", "unit-tests*", "__pycache__", "sweep*.csv", "*.pdf", "*.tar*", "*.zip")
    shutil.copytree(ROOT, root, symlinks=True, ignore=shutil.ignore_patterns(*left_out))
    if (ROOT / BUILD).is_dir():
        shutil.copytree(ROOT / BUILD, root / BUILD, ignore=shutil.ignore_patterns(*left_out, "handin"))
    return root


class ProjectTest(unittest.TestCase):
    def enter(self, name):
        """Sets self.dir to an assignment's directory in the copy."""
        if not (ROOT / BUILD / name / "which-gpu").is_file():
            self.skipTest(f"{name} is not built (`make test` at the top builds it)")
        self.dir = project() / name

    def scratch(self):
        folder = tempfile.TemporaryDirectory(prefix="mine $(touch x) 'a' ")
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def plain_scratch(self):
        """For a path that make itself has to read."""
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def run_here(self, *command, status=0, cwd=None, **variables):
        """Returns stdout and stderr as one."""
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.dir,
            env={**ENVIRONMENT, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

"""handin/serial.cpp gives the reference outputs, which were made by other means."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from cuda_labs.assignment import ROOT, find_assignment, find_data
from cuda_labs.errors import Failure
from cuda_labs.handin.opencv import make_opencv_root
from cuda_labs.handin.serial import Serial


class SerialPrograms(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.dir = Path(folder.name)

    def test_life_and_the_stencil(self):
        for assignment in map(find_assignment, ("game-of-life", "2d-stencil")):
            serial = Serial(assignment, self.dir)
            for case in assignment.cases():
                if case.arguments[0].startswith("{data}/") and "1024" not in case.name:
                    with self.subTest(case.name):
                        source = find_data(ROOT / "data", Path(case.arguments[0]).name)
                        self.assertEqual(
                            serial.answer([source, *case.arguments[1:4]]).read_bytes(),
                            (assignment.directory / "reference" / case.expected).read_bytes(),
                        )
            (self.dir / "bad").write_text("1;2\n")
            self.assertRaisesRegex(Failure, "on .*bad", serial.answer, [self.dir / "bad", "1", "3", "3"])

    def test_the_video(self):
        try:
            make_opencv_root(self.dir / "opencv")
        except Failure as error:
            self.skipTest(str(error))
        assignment = find_assignment("video-effect")
        subprocess.run(
            [sys.executable, "-B", assignment.directory / "handin/make_cases.py", self.dir], check=True
        )
        serial = Serial(assignment, self.dir)
        for name in ("edge", "blur"):
            answer = serial.answer([self.dir / "clip.avi", "-", name])
            self.assertTrue(answer.read_bytes() == (self.dir / f"{name}.csv").read_bytes(), name)

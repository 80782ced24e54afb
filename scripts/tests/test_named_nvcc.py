"""The compiler that NVCC names is the one that is used, or else the user hears why not."""

import os

from cuda_labs.assignment import ROOT, SCRIPTS
from programs import ProgramTest


class NamedNvcc(ProgramTest):
    def compiler(self, name):
        path = self.dir / name
        path.parent.mkdir()
        path.write_text("#!/bin/sh\n")
        path.chmod(0o755)
        return path

    def test_it_is_found_among_a_makefiles_words(self):
        usual, named = self.compiler("usual/nvcc"), self.compiler("my cuda/nvcc")
        plain = self.compiler("other/nvcc")
        for words, expected in (
            (str(named), named),
            (f"{plain} -arch sm_80", plain),
            (f"ccache {plain}", plain),
            ("nvcc -O3", usual),
        ):
            env = {"NVCC": words, "PATH": f"{usual.parent}:{os.environ['PATH']}"}
            found = self.run_program("nvcc", program=SCRIPTS / "where", env=env).stdout
            self.assertEqual(found, f"{expected}\n")

    def test_no_other_takes_the_place_of_an_absent_one(self):
        env = {"NVCC": "/absent/nvcc", "PATH": f"{self.compiler('usual/nvcc').parent}:{os.environ['PATH']}"}
        example = ROOT / "docs" / "histogram"
        source = example / "solution" / "histogram.cu"
        for status, program, *words in (
            (2, SCRIPTS / "where", "nvcc"),
            (2, ROOT / "common" / "starter" / "nvcc-both", source, "-o", "out"),
            (1, SCRIPTS / "grade", example, source.parent, "--device", "cpu"),
        ):
            with self.subTest(program.name):
                said = self.run_program(*words, program=program, status=status, env=env).stderr
                self.assertIn("NVCC=/absent/nvcc names no program", said)

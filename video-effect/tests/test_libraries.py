"""An OpenCV that a module provides is taken before the system's, by make and by the grader."""

import os
import shutil
import sys

from programs import ROOT, ProgramTest

# What modules set, and to which directory of the prefix.
WAYS = [
    ("OPENCV_ROOT", ""),
    ("EBROOTOPENCV", ""),
    ("OPENCV_DIR", "lib64/cmake/opencv4"),
    ("CMAKE_PREFIX_PATH", ""),
    ("CPATH", "include/opencv4"),
    ("LIBRARY_PATH", "lib64"),
    ("PKG_CONFIG_PATH", "lib64/pkgconfig"),
]
ASK_MAKE = (
    "-s",
    "-C",
    ROOT / "video-effect",
    "-f",
    "program/libraries.mk",
    "--eval=ask: ; @echo $(opencv_libraries)",
)
ASK_GRADER = "from cuda_labs.handins.opencv import _find; print(_find()[1])"


class Module(ProgramTest):
    def test_each_way_of_naming_it(self):
        prefix = self.dir / "lib"  # a name that is usually inside a prefix
        package = f"Name: OpenCV\nDescription:\nVersion: 4.5.2\nLibs: -L{prefix}/lib64\n"
        for name, text in {
            "include/opencv4/opencv2/videoio.hpp": "",
            "lib64/libopencv_videoio.so": "",
            "lib64/pkgconfig/opencv4.pc": f"{package}Cflags: -I{prefix}/include/opencv4\n",
        }.items():
            (prefix / name).parent.mkdir(parents=True, exist_ok=True)
            (prefix / name).write_text(text)
        make = shutil.which("make")
        bare = {**dict.fromkeys(os.environ), "PATH": "/usr/bin:/bin", "PYTHONPATH": str(ROOT / "scripts")}
        for variable, inside in WAYS:
            with self.subTest(variable):
                if variable == "PKG_CONFIG_PATH" and not shutil.which("pkg-config", path=bare["PATH"]):
                    continue
                env = {**bare, variable: str(prefix / inside)}
                by_make = self.run_program(*ASK_MAKE, "FFMPEG=0", "ask", program=make, env=env)
                by_grader = self.run_program("-c", ASK_GRADER, program=sys.executable, env=env)
                self.assertEqual([by_make.stdout, by_grader.stdout], [f"{prefix}/lib64\n"] * 2)

"""An OpenCV that a module provides is taken before the system's."""

import os
import shutil

from programs import ROOT, ProgramTest

# What modules set, and to which directory of the prefix.
WAYS = [
    ("OPENCV_ROOT", ""),
    ("EBROOTOPENCV", ""),
    ("OPENCV_DIR", "lib64/cmake/opencv{}"),
    ("CMAKE_PREFIX_PATH", ""),
    ("CPATH", "include/opencv{}"),
    ("LIBRARY_PATH", "lib64"),
    ("PKG_CONFIG_PATH", "lib64/pkgconfig"),
]
ASK_MAKE = (
    "-s",
    "-C",
    ROOT / "video-effect",
    "-f",
    "program/libraries.mk",
    "--eval=ask: ; @echo $(opencv_headers) $(opencv_libraries)",
)


class Module(ProgramTest):
    program = shutil.which("make")

    def install(self, version):
        prefix = self.dir / f"{version}/lib"  # a name that is usually inside a prefix
        package = f"Name: OpenCV\nDescription:\nVersion: {version}.5\nLibs: -L{prefix}/lib64\n"
        for name, text in {
            f"include/opencv{version}/opencv2/videoio.hpp": "",
            "lib64/libopencv_videoio.so": "",
            f"lib64/pkgconfig/opencv{version}.pc": f"{package}Cflags: -I{prefix}/include/opencv{version}\n",
        }.items():
            (prefix / name).parent.mkdir(parents=True, exist_ok=True)
            (prefix / name).write_text(text)
        return prefix

    def test_each_way_of_naming_it(self):
        bare = {**dict.fromkeys(os.environ), "PATH": "/usr/bin:/bin", "PKG_CONFIG_LIBDIR": str(self.dir)}
        for version in 4, 5:
            prefix = self.install(version)
            for variable, inside in WAYS:
                if variable == "PKG_CONFIG_PATH" and not shutil.which("pkg-config", path=bare["PATH"]):
                    continue
                with self.subTest(variable, version=version):
                    env = {**bare, variable: str(prefix / inside.format(version))}
                    found = self.run_program(*ASK_MAKE, "FFMPEG=0", "ask", env=env).stdout
                    self.assertEqual(found, f"{prefix}/include/opencv{version} {prefix}/lib64\n")

    def test_a_root_without_it_is_named(self):
        words = "-C", ROOT / "video-effect", "test", f"OPENCV_ROOT={self.dir}"
        said = self.run_program(*words, status=2, env={"MAKEFLAGS": None}).stderr
        self.assertRegex(
            said, f"(?s)^video-effect needs OpenCV.*{self.dir} does not hold.*module load opencv"
        )

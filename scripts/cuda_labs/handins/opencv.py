"""An OPENCV_ROOT with include/opencv4 and lib64, however OpenCV is installed here."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from ..child import run_child
from ..errors import Failure

PREFIX_VARIABLES = ("OPENCV_ROOT", "OPENCV_DIR", "OPENCV_HOME", "EBROOTOPENCV", "CONDA_PREFIX")
PATH_VARIABLES = (
    "CMAKE_PREFIX_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "PATH",
)
SYSTEM_PREFIXES = (Path("/usr/local"), Path("/usr"))


def make_opencv_root(root: Path) -> Path:
    """Returns the directory of the real libraries, where the loader finds those that they need."""
    headers, libraries = _find()
    ours = root / "include" / "opencv4" / "opencv2"
    ours.mkdir(parents=True)
    # OpenCV's alone: a libcudart beside them, as in a conda environment, would hide the one in CUDA_ROOT.
    # Each is a linker script and not a link, since a library may look for others beside its own path.
    (root / "lib64").mkdir()
    (root / "lib").symlink_to("lib64")
    for path in libraries.glob("libopencv_*.so"):
        (root / "lib64" / path.name).write_text(f'INPUT("{path}")\n')
    for path in headers.iterdir():
        if path.name != "opencv.hpp":
            (ours / path.name).symlink_to(path)
    # The starter includes opencv.hpp, which wants every module of a full installation. Debian has a package
    # for each, so this one takes those that are here.
    whole = (headers / "opencv.hpp").read_text().splitlines(keepends=True)
    included = (re.match(r'#include "opencv2/(.*)"', line) for line in whole)
    kept = [line for line, name in zip(whole, included) if not name or (headers / name[1]).is_file()]
    (ours / "opencv.hpp").write_text("".join(kept))
    # Likewise a Makefile may list a module that is not here, and that the code does not use.
    for module in re.findall(r'#include "opencv2/(\w+)\.hpp"', "".join(whole)):
        if not (library := root / "lib64" / f"libopencv_{module}.so").exists():
            library.write_text("/* not installed */\n")
    return libraries


def _find() -> tuple[Path, Path]:
    for prefix in _prefixes():
        headers = prefix / "include" / "opencv4" / "opencv2"
        if (headers / "videoio.hpp").is_file():
            for pattern in ("lib64", "lib", "lib/*"):
                for library in prefix.glob(f"{pattern}/libopencv_videoio.so"):
                    return headers.absolute(), library.parent.absolute()
    raise Failure("OpenCV was not found: try `module load opencv`, or set OPENCV_ROOT")


def _prefixes() -> Iterator[Path]:
    named = (os.environ[name] for name in PREFIX_VARIABLES if os.environ.get(name))
    yield from (Path(re.sub(r"/lib(64)?/cmake/opencv4/?$", "", place)) for place in named)
    places = [place for name in PATH_VARIABLES for place in os.environ.get(name, "").split(os.pathsep)]
    prefixes = [
        prefix for place in map(Path, filter(None, places)) for prefix in (place, *list(place.parents)[:2])
    ]
    # The system's is on every PATH, and must not hide a module's.
    yield from (prefix for prefix in prefixes if prefix not in SYSTEM_PREFIXES)
    for word in shlex.split(run_child(["pkg-config", "--cflags-only-I", "opencv4"]).stdout):
        yield from list(Path(word[2:]).parents)[:2]
    yield from SYSTEM_PREFIXES

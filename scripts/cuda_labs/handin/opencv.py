"""An OPENCV_ROOT with include/opencv4 and lib64, however OpenCV is installed here."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from ..assignment import SCRIPTS
from ..child import run_child
from ..errors import Failure
from ..needs import advice, command_for


def make_opencv_root(root: Path) -> Path:
    """Returns the directory of the real libraries, where the loader finds those that they need."""
    headers, libraries = find_opencv()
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


@cache
def find_opencv() -> tuple[Path, Path]:
    """The directories of its headers and of its libraries."""
    done = run_child([SCRIPTS / "where", "opencv"])
    if done.problem:
        raise Failure(f"OpenCV was not found; OPENCV_ROOT names its place. {advice(command_for('opencv'))}")
    headers, libraries = map(Path, done.stdout.splitlines())
    return headers / "opencv2", libraries

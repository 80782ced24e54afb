"""Finds CUDA's toolkit, or sets up the host executor as one."""

from __future__ import annotations

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..assignment import ROOT, SCRIPTS
from ..child import run_child
from ..errors import Failure
from ..needs import advice, command_for, find_nvcc

EXECUTOR_FILES = ("executor", "scripts/nvcc-cpu", "scripts/where", "scripts/setup")


@dataclass(frozen=True)
class Toolkit:
    """CUDA's own, or the host executor in its place."""

    nvcc: Path
    include: Path
    libraries: Path
    needs: list[Path]  # what else a confined build or run must see
    cache: Path | None = None


def copy_executor(copy: Path) -> Path:
    (copy / "scripts").mkdir(parents=True)
    for name in EXECUTOR_FILES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, copy / name)
        else:
            shutil.copy(ROOT / name, copy / name)
    return copy


def host_executor(project: Path, check: bool) -> Toolkit:
    root = _cuda_root(ROOT, check)
    if project != ROOT:  # a copy has its cache in it, and borrows the compiled runtime from ours
        (project / "cuda-labs").mkdir()
        (project / "cuda-labs" / "nvcc-cpu-objects").symlink_to(f"{root.parent}-objects")
        root = _cuda_root(project, check, {"XDG_CACHE_HOME": str(project)})
    nvcc = project / "scripts" / "nvcc-cpu"
    return Toolkit(nvcc, root / "include", root / "lib64", [root.parent], cache=root.parents[2])


def _cuda_root(project: Path, check: bool, env: Mapping[str, str] | None = None) -> Path:
    """The executor's runtime, as CACHE/cuda-labs/nvcc-cpu/KEY."""
    done = run_child(
        [project / "scripts" / "nvcc-cpu", *(["--check"] if check else []), "--cuda-root"], env=env
    )
    if done.problem:
        raise Failure(f"cannot build for the CPU:\n{done.tail()}")
    return Path(done.stdout.strip())


def find_libraries() -> dict[str, Path]:
    """NVIDIA's headers that the host executor uses, by the variables that name them to scripts/where."""
    runs = {f"{name.upper()}_ROOT": run_child([SCRIPTS / "where", name]) for name in ("thrust", "curand")}
    return {variable: Path(done.stdout.strip()) for variable, done in runs.items() if not done.problem}


def real_toolkit() -> Toolkit:
    if not (nvcc := find_nvcc()):
        raise Failure(f"there is a GPU but no nvcc; --device cpu needs none. {advice(command_for('nvcc'))}")
    home = nvcc.resolve().parents[1]
    homes = [home, *home.glob("targets/*"), nvcc.parents[1]]
    headers = [path for home in homes for path in home.glob("include/cuda_runtime_api.h")]
    runtimes = [
        path
        for lib in ("lib64", "lib", "lib/*")
        for home in homes
        for path in home.glob(f"{lib}/libcudart.so")
    ]
    # The driver has been loaded to find the GPU. Containers keep it in places of their own.
    driver = re.findall(r"(?m) (/.*)/libcuda\.so\S*$", Path("/proc/self/maps").read_text())
    return Toolkit(
        nvcc,
        headers[0].parent if headers else home / "include",
        runtimes[0].parent if runtimes else home / "lib64",
        list(map(Path, driver)),
    )

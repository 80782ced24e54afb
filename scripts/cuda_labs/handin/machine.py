"""This machine's device and compilers, in the shape that the course's Makefiles expect."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ..assignment import ROOT
from ..child import MIB, Finished, run_child
from ..errors import Failure, note
from ..needs import find_nvcc
from . import toolchain
from .confinement import UNCONFINED, AnotherUser, Confinement, Sandbox
from .opencv import find_opencv, make_opencv_root
from .toolkit import EXECUTOR_FILES, copy_executor, find_libraries, host_executor, real_toolkit

COMPUTE_CAPABILITY = (75, 76)  # the driver's attributes for its major and minor number
NO_GPU = (34, 100)  # the driver's errors for being the toolkit's stub, and for seeing no device
MEMORY_MIB = 4096
STACK_BYTES = 256 * MIB  # students keep matrices of 1024² elements in local arrays


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: int


@dataclass(frozen=True)
class Machine:
    device: str  # the GPU's name, or "cpu"
    make_variables: tuple[str, ...]
    environment: dict[str, str | None]
    confinement: Confinement = UNCONFINED
    real_nvcc: Path | None = None  # for a second opinion on what nvcc-cpu builds
    memory_bytes: int = MEMORY_MIB * MIB
    gpu_lock: Path | None = None  # hand-ins that are graded side by side take turns on the GPU

    def watching(self, flag: str) -> Machine:
        """The checker's machine, building with another --check of nvcc-cpu's."""
        return replace(self, environment={**self.environment, "CUDA_LABS_GENCODE": flag})

    def run(
        self,
        command: Sequence[str | Path],
        cwd: Path,
        home: Path,
        seconds: float,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        building: bool = False,
    ) -> Finished:
        """Runs a student's command, whose files must all be in `home`: confined, it sees no others."""
        (home / "tmp").mkdir(exist_ok=True)
        variables = {**self.confinement.environment(home), **self.environment, **(env or {})}
        with locked(None if building else self.gpu_lock):
            finished = run_child(
                [*self.confinement.prefix(home, cwd), *command],
                cwd=cwd,
                env={**variables, "TMPDIR": str(home / "tmp")},
                seconds=seconds,
                file_bytes=256 * MIB,
                memory_bytes=max(self.memory_bytes, MEMORY_MIB * MIB) if building else self.memory_bytes,
                stack_bytes=None if building else STACK_BYTES,
                stdin=stdin,
            )
        return self.confinement.afterwards(home, finished)


@contextlib.contextmanager
def locked(path: Path | None) -> Iterator[None]:
    with open(path or os.devnull, "ab") as file:
        if path:
            with contextlib.suppress(OSError):  # some clusters' file systems have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
        yield


@cache
def find_gpu() -> Gpu | None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    device, number, name = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
    if error := driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), 0):
        if error not in NO_GPU:
            note(f"NVIDIA's driver is here, but fails with CUDA error {error}. `nvidia-smi` may say why.")
        return None
    driver.cuDeviceGetName(name, len(name), device)
    capability = 0
    for attribute in COMPUTE_CAPABILITY:
        driver.cuDeviceGetAttribute(ctypes.byref(number), attribute, device)
        capability = 10 * capability + number.value
    return Gpu(name.value.decode(), capability)


def choose_gpu(device: str) -> Gpu | None:
    """For --device auto, gpu or cpu. As in the programs, `auto` inside a Slurm job wants a GPU."""
    gpu = None if device == "cpu" else find_gpu()
    if gpu or device == "cpu":
        return gpu
    if "SLURM_JOB_ID" in os.environ:
        raise Failure(
            "this Slurm job has no GPU: ask for one with --gres=gpu:1 "
            "(after salloc, put `srun` before the command), or say --device cpu"
        )
    if device == "gpu":
        raise Failure("there is no GPU here; --device cpu grades without one")
    return None


def prepare_machine(
    gpu: Gpu | None,
    scratch: Path,
    opencv: bool = False,
    confinement: Confinement = UNCONFINED,
    check: bool = False,
) -> Machine:
    """Lays out a CUDA_ROOT, and if asked an OPENCV_ROOT, as links in `scratch`. `check` is nvcc-cpu's."""
    # Another user may not enter the project.
    project = copy_executor(scratch / "executor") if isinstance(confinement, AnotherUser) else ROOT
    toolkit = real_toolkit() if gpu else host_executor(project, check)
    nvcc = toolkit.nvcc
    gencode = choose_gencode(nvcc, gpu) if gpu else ""
    second = None if gpu else find_nvcc()
    root = scratch / "cuda"
    (root / "bin").mkdir(parents=True)
    shutil.copyfile(Path(__file__).with_name("nvcc"), root / "bin" / "nvcc")
    (root / "bin" / "nvcc").chmod(0o755)
    for name, target in (
        ("include", toolkit.include),
        ("lib64", toolkit.libraries),
        ("lib", toolkit.libraries),
    ):
        (root / name).symlink_to(target)

    variables = ["CUDA=nvcc", "NVCC=nvcc", f"GENCODE={gencode}", f"CUDA_ROOT={root}", f"CUDA_HOME={root}"]
    searched = {"PATH": [root / "bin"], "LIBRARY_PATH": [root / "lib64"], "LD_LIBRARY_PATH": [root / "lib64"]}
    environment: dict[str, str | None] = dict.fromkeys(("MAKEFLAGS", "MFLAGS", "MAKELEVEL"))
    tools, linked = [root, toolkit.include, toolkit.libraries, *toolkit.needs], []
    tools += [project / name for name in EXECUTOR_FILES]
    for variable, headers in ({} if gpu else find_libraries()).items():
        environment[variable] = str(headers)
        tools.append(headers)
    if toolkit.cache:
        environment["XDG_CACHE_HOME"] = str(toolkit.cache)
    if opencv:
        libraries = make_opencv_root(scratch / "opencv")
        tools += [scratch / "opencv", *find_opencv()]
        linked = list(libraries.glob("libopencv_*.so"))
        searched["LD_LIBRARY_PATH"].append(libraries)
        searched["LIBRARY_PATH"].append(scratch / "opencv" / "lib64")
        # As a system directory, it would come after a module's own in CPATH, even where -I names it.
        searched["CPATH"] = [scratch / "opencv" / "include" / "opencv4"]
        variables.append(f"OPENCV_ROOT={scratch / 'opencv'}")
    if compiler := os.environ.get("CXX"):
        variables.append(f"CXX={compiler}")
        if gpu:
            environment["NVCC_PREPEND_FLAGS"] = f"-ccbin {compiler.split()[-1]}"
    for name, folders in searched.items():
        environment[name] = os.pathsep.join(filter(None, [*map(str, folders), os.environ.get(name)]))
    environment["CUDA_LABS_EXECUTOR"] = str(project / "executor")
    environment.update(
        CUDA_LABS_NVCC=str(nvcc),
        CUDA_LABS_CXX=compiler or "",
        CUDA_LABS_GENCODE="--check" if check else gencode,
        LC_ALL="C",
    )
    if isinstance(confinement, Sandbox):
        if cmake := toolchain.real_cmake():
            (root / "bin" / "cmake").symlink_to(cmake)
        tools += toolchain.places([nvcc if gpu else second, cmake], linked)
        confinement = confinement.admitting(tools, gpu is not None)
    machine = Machine(gpu.name if gpu else "cpu", tuple(variables), environment, confinement, second)
    return replace(machine, gpu_lock=scratch / "gpu.lock") if gpu else machine


def choose_gencode(nvcc: Path, gpu: Gpu) -> str:
    """Machine code for this card or, if nvcc is older than the card, PTX for the driver to compile."""
    offered = [int(number) for number in re.findall(r"sm_(\d+)", run_child([nvcc, "--list-gpu-code"]).stdout)]
    best = max((number for number in offered if number <= gpu.capability), default=None)
    if best is None:
        raise Failure(f"{nvcc} cannot build for the {gpu.name} (sm_{gpu.capability}); load another CUDA")
    return f"--generate-code arch=compute_{best},code={'sm' if best == gpu.capability else 'compute'}_{best}"

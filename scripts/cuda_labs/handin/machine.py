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
from pathlib import Path

from ..assignment import SCRIPTS
from ..child import MIB, Finished, run_child
from ..errors import Failure
from .opencv import make_opencv_root

COMPUTE_CAPABILITY = (75, 76)  # the driver's attributes for its major and minor number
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
    confine: tuple[str, ...] = ()  # a command that runs the rest of its line; {dir} may be written to
    real_nvcc: Path | None = None  # for a second opinion on what nvcc-cpu builds
    memory_bytes: int = MEMORY_MIB * MIB
    gpu_lock: Path | None = None  # hand-ins that are graded side by side take turns on the GPU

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
        """Runs a student's command, which has no business outside `home`."""
        (home / "tmp").mkdir(exist_ok=True)
        with locked(None if building else self.gpu_lock):
            return run_child(
                [*(word.replace("{dir}", str(home)) for word in self.confine), *command],
                cwd=cwd,
                env={**self.environment, **(env or {}), "TMPDIR": str(home / "tmp")},
                seconds=seconds,
                file_bytes=256 * MIB,
                memory_bytes=max(self.memory_bytes, MEMORY_MIB * MIB) if building else self.memory_bytes,
                stack_bytes=None if building else STACK_BYTES,
                stdin=stdin,
            )


@contextlib.contextmanager
def locked(path: Path | None) -> Iterator[None]:
    with open(path or os.devnull, "ab") as file:
        if path:
            with contextlib.suppress(OSError):  # some clusters' file systems have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
        yield


def find_gpu() -> Gpu | None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    device, number, name = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
    if driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), 0):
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
    gpu: Gpu | None, scratch: Path, opencv: bool = False, confine: Sequence[str] = (), check: bool = False
) -> Machine:
    """Lays out a CUDA_ROOT, and if asked an OPENCV_ROOT, as links in `scratch`. `check` is nvcc-cpu's."""
    nvcc, include, libraries = _toolkit() if gpu else _host_executor(check)
    gencode = _gencode(nvcc, gpu) if gpu else ""
    second = None if gpu else find_nvcc()
    root = scratch / "cuda"
    (root / "bin").mkdir(parents=True)
    shutil.copyfile(Path(__file__).with_name("nvcc"), root / "bin" / "nvcc")
    (root / "bin" / "nvcc").chmod(0o755)
    for name, target in (("include", include), ("lib64", libraries), ("lib", libraries)):
        (root / name).symlink_to(target)

    variables = ["CUDA=nvcc", "NVCC=nvcc", f"GENCODE={gencode}", f"CUDA_ROOT={root}", f"CUDA_HOME={root}"]
    searched = {"PATH": [root / "bin"], "LIBRARY_PATH": [root / "lib64"], "LD_LIBRARY_PATH": [root / "lib64"]}
    environment: dict[str, str | None] = dict.fromkeys(("MAKEFLAGS", "MFLAGS", "MAKELEVEL"))
    if opencv:
        searched["LD_LIBRARY_PATH"].append(make_opencv_root(scratch / "opencv"))
        searched["LIBRARY_PATH"].append(scratch / "opencv" / "lib64")
        # As a system directory, it would come after a module's own in CPATH, even where -I names it.
        searched["CPATH"] = [scratch / "opencv" / "include" / "opencv4"]
        variables.append(f"OPENCV_ROOT={scratch / 'opencv'}")
    if compiler := os.environ.get("CXX"):
        variables.append(f"CXX={compiler}")
        if gpu:
            environment["NVCC_PREPEND_FLAGS"] = f"-ccbin {compiler.split()[-1]}"
    if confine:  # where g++ is ccache, as on Fedora, it would fail to write its cache
        environment["CCACHE_DISABLE"] = "1"
    for name, folders in searched.items():
        environment[name] = os.pathsep.join(filter(None, [*map(str, folders), os.environ.get(name)]))
    environment["CUDA_LABS_EXECUTOR"] = str(SCRIPTS.parent / "executor")
    environment.update(
        CUDA_LABS_NVCC=str(nvcc), CUDA_LABS_GENCODE="--check" if check else gencode, LC_ALL="C"
    )
    machine = Machine(gpu.name if gpu else "cpu", tuple(variables), environment, tuple(confine), second)
    return replace(machine, gpu_lock=scratch / "gpu.lock") if gpu else machine


def _host_executor(check: bool) -> tuple[Path, Path, Path]:
    done = run_child([SCRIPTS / "nvcc-cpu", *["--check"] * check, "--cuda-root"])
    if done.problem:
        raise Failure(f"cannot build for the CPU:\n{done.tail()}")
    root = Path(done.stdout.strip())
    return SCRIPTS / "nvcc-cpu", root / "include", root / "lib64"


def find_nvcc() -> Path | None:
    done = run_child([SCRIPTS / "where", "nvcc"])
    return None if done.problem else Path(done.stdout.strip()).absolute()


def _toolkit() -> tuple[Path, Path, Path]:
    """nvcc, and the directories of its runtime's headers and libraries."""
    if not (nvcc := find_nvcc()):
        raise Failure("there is a GPU but no nvcc: try `module load cuda`, or say --device cpu")
    home = nvcc.resolve().parents[1]
    homes = [home, *home.glob("targets/*"), nvcc.parents[1]]
    headers = [path for home in homes for path in home.glob("include/cuda_runtime_api.h")]
    runtimes = [
        path
        for lib in ("lib64", "lib", "lib/*")
        for home in homes
        for path in home.glob(f"{lib}/libcudart.so")
    ]
    return (
        nvcc,
        headers[0].parent if headers else home / "include",
        runtimes[0].parent if runtimes else home / "lib64",
    )


def _gencode(nvcc: Path, gpu: Gpu) -> str:
    """Machine code for this card or, if nvcc is older than the card, PTX for the driver to compile."""
    offered = [int(number) for number in re.findall(r"sm_(\d+)", run_child([nvcc, "--list-gpu-code"]).stdout)]
    best = max((number for number in offered if number <= gpu.capability), default=None)
    if best is None:
        raise Failure(f"{nvcc} cannot build for the {gpu.name} (sm_{gpu.capability}); load another CUDA")
    return f"--generate-code arch=compute_{best},code={'sm' if best == gpu.capability else 'compute'}_{best}"

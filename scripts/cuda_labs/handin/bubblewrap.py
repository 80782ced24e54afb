"""The file system that a hand-in sees under bubblewrap, as options of `bwrap`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..child import Finished, run_child

SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "sys")
FROM_ETC = ("ld.so.*", "alternatives", "localtime", "nvcc.profile")
GPU_DEVICES = ("nvidia*", "dxg")  # the second is WSL's
INSTALLATION = (
    "cuda-labs"  # in a prefix's lib/. It has the solutions, and need not be the one that is running
)

ISOLATION = (
    *("--unshare-all", "--die-with-parent", "--as-pid-1"),
    *("--cap-drop", "ALL"),  # or a hand-in that root grades would keep all of root's capabilities
    *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
)


def mounts(visible: Iterable[Path], hidden: Iterable[Path]) -> list[str]:
    """The system and `visible`, read-only. Where a visible and a hidden place nest, the inner one counts."""
    system = [Path("/", name) for name in SYSTEM]
    system += [path for pattern in FROM_ETC for path in Path("/etc").glob(pattern)]
    wanted = [path for path in (*system, *visible) if os.path.exists(path)]
    installations = [folder / INSTALLATION for folder in (Path("/usr/lib"), Path("/usr/local/lib"), *wanted)]
    shown = {path.resolve(): True for path in wanted}
    shown |= {path.resolve(): False for path in hidden if os.path.exists(path)}
    shown |= {path.resolve(): False for path in installations if os.path.isdir(path)}

    def lies_in_sight(path: Path) -> bool:
        return next((shown[folder] for folder in path.parents if folder in shown), False)

    options: list[str | Path] = []
    for path in sorted(shown):
        if shown[path] and not lies_in_sight(path):
            options += ["--ro-bind", path, path]
        elif lies_in_sight(path) and not shown[path]:
            options += ["--tmpfs", path] if path.is_dir() else ["--ro-bind", os.devnull, path]
    for link in sorted({link for path in wanted for link in _links_to(path)}):
        if not lies_in_sight(link):
            options += ["--symlink", os.readlink(link), link]
    return list(map(str, options))


def try_out(bwrap: str) -> Finished:
    return run_child([bwrap, *ISOLATION, *mounts([], hidden=[]), "/bin/true"])


def gpu_mounts() -> list[str]:
    devices = [str(path) for pattern in GPU_DEVICES for path in Path("/dev").glob(pattern)]
    return [word for device in devices for word in ("--dev-bind", device, device)]


def _links_to(path: Path) -> Iterator[Path]:
    """The symbolic links that are followed on the way there."""
    for step in (path, *path.parents):
        if step.is_symlink():
            link = step.parent.resolve() / step.name
            yield link
            yield from _links_to(link.parent / os.readlink(link))

"""Keeps a hand-in's builds and runs to the system, the toolchain and their own directory, their `home`."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import stat
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from ..assignment import ROOT
from ..child import Ending, Finished, own_end, run_child
from ..errors import Failure, note
from ..needs import advice, command_for
from . import bubblewrap, toolchain

HERE = Path(__file__).parent
SIGNALLED = ".signalled"  # see first_process.cpp
NAMESPACES = ("unshare", "--mount", "--net", "--ipc", "--pid", "--kill-child", "--mount-proc")
WAY_OUT = "Or say --unconfined, which runs the students' code with all your rights."


@dataclass(frozen=True)
class Request:
    private: tuple[Path, ...] = ()  # hidden even where they lie in the system or the toolchain
    command: tuple[str, ...] = ()  # the user's own way to confine, in place of ours


@dataclass(frozen=True)
class Confinement:
    """This one is the user's own command, or without `words` none at all."""

    words: tuple[str, ...] = ()

    def admitting(self, tools: Sequence[Path], gpu: bool) -> Confinement:
        """The same, with a machine's files and directories in sight."""
        return self

    def prefix(self, home: Path, cwd: Path) -> list[str]:
        """A command that runs the rest of its line."""
        return [word.replace("{dir}", str(home)) for word in self.words]

    def environment(self, home: Path) -> dict[str, str | None]:
        # Where g++ is ccache, as on Fedora, it would fail to write its cache.
        return {"CCACHE_DISABLE": "1"} if self.words else {}

    def afterwards(self, home: Path, finished: Finished) -> Finished:
        return finished


UNCONFINED = Confinement()


@dataclass(frozen=True)
class Sandbox(Confinement):
    """What our two ways have in common."""

    scratch: Path = Path()  # every home lies in it
    private: tuple[Path, ...] = ()
    advice: ClassVar[str]  # for a tool that is out of reach

    @property
    def first_process(self) -> Path:
        return self.scratch / "first-process"

    def environment(self, home: Path) -> dict[str, str | None]:
        unneeded = dict.fromkeys(name for name in os.environ if not toolchain.is_needed(name))
        return {**unneeded, "HOME": str(home / "tmp"), "CCACHE_DISABLE": "1"}

    def afterwards(self, home: Path, finished: Finished) -> Finished:
        _remove_links_out_of(home)
        if not (home / SIGNALLED).is_file():
            return finished
        (home / SIGNALLED).unlink()
        if finished.ending is not Ending.EXITED or finished.status - 128 not in signal.valid_signals():
            return finished
        status = 128 - finished.status
        ending, problem = own_end(status)
        return replace(finished, status=status, ending=ending, problem=problem)


class Bubblewrap(Sandbox):
    advice = f"Hand-ins are confined. If a tool needs more, name its directory in {toolchain.EXTRA_VARIABLE}."

    def admitting(self, tools: Sequence[Path], gpu: bool) -> Confinement:
        searched = [
            folder
            for folder in toolchain.searched()
            if not any(map(folder.resolve().is_relative_to, self.private))
        ]
        visible = [*tools, *searched, self.first_process]
        mounts = bubblewrap.mounts(visible, hidden=[*self.private, self.scratch, Path.home()])
        return replace(self, words=(*self.words, *mounts, *(bubblewrap.gpu_mounts() if gpu else [])))

    def prefix(self, home: Path, cwd: Path) -> list[str]:
        own = ["--bind", home, home.resolve(), "--chdir", cwd, self.first_process, home / SIGNALLED]
        return [*self.words, *map(str, own)]


class AnotherUser(Sandbox):
    """Root's way, as on Gradescope. Where the kernel allows it, `words` make namespaces."""

    advice = (
        "Without bubblewrap, each hand-in runs as a user of its own, so the tools must be open to others."
    )

    def admitting(self, tools: Sequence[Path], gpu: bool) -> Confinement:
        ours = [path for path in (*tools, self.first_process) if path.is_relative_to(self.scratch)]
        run_child(["chmod", "-R", "go+rX", *ours])
        for path in ours:
            self.let_others_reach(path)
        return self

    def environment(self, home: Path) -> dict[str, str | None]:
        """GCC stops at a directory of its search paths that it may not enter, needed or not."""
        variables = super().environment(home)
        for name in os.environ.keys() & toolchain.SEARCH_PATHS:
            entries = filter(None, os.environ[name].split(os.pathsep))
            variables[name] = os.pathsep.join(one for one in entries if _others_can_read(Path(one))) or None
        return variables

    def prefix(self, home: Path, cwd: Path) -> list[str]:
        self.let_others_reach(home)
        offline = [] if self.words else ["--offline"]
        own = [
            HERE / "unprivileged",
            home,
            *self.private,
            "--",
            self.first_process,
            *offline,
            home / SIGNALLED,
        ]
        return [*self.words, *map(str, own)]

    def let_others_reach(self, path: Path) -> None:
        """They still cannot list the directories on the way."""
        for folder in path.parents:
            if folder.is_relative_to(self.scratch):
                folder.chmod(0o711)


def choose_confinement(request: Request | None, scratch: Path) -> Confinement:
    if request is None or request.command:
        return Confinement(request.command if request else ())
    private = sorted({path.resolve() for path in (ROOT, *request.private)})
    bwrap = shutil.which("bwrap") or ""
    if not (obstacle := _obstacle_to(bwrap)):
        sandbox: Sandbox = Bubblewrap((bwrap, *bubblewrap.ISOLATION), scratch, tuple(private))
    elif os.geteuid() == 0 and not run_child(["setpriv", "--reuid=20000", "true"]).problem:
        sandbox = _another_user(private, scratch)
    else:
        raise Failure(f"cannot confine the hand-ins. {obstacle}\n{WAY_OUT}")
    toolchain.compile_program(HERE / "first_process.cpp", sandbox.first_process)
    return sandbox


def _obstacle_to(bwrap: str) -> str:
    if not bwrap:
        return f"Bubblewrap is missing. {advice(command_for('bubblewrap'))}"
    done = bubblewrap.try_out(bwrap)
    return done.problem and f"Bubblewrap does not work here, which an administrator can mend:\n{done.tail(3)}"


def _another_user(private: Sequence[Path], scratch: Path) -> AnotherUser:
    """That user sees what any user sees, so each private place must be closed to others, or be covered."""
    installations = [Path(prefix, "lib", bubblewrap.INSTALLATION) for prefix in ("/usr", "/usr/local")]
    readable = sorted(filter(_others_can_read, {*private, *installations, Path.home()} - {Path("/")}))
    exposed = [path for path in readable if not any(folder in readable for folder in path.parents)]
    if not run_child([*NAMESPACES, "true"]).problem:
        note("Bubblewrap is missing or does not work here, so each hand-in runs as a user of its own.")
        return AnotherUser(NAMESPACES, scratch, tuple(exposed))
    if exposed:
        raise Failure(
            "without bubblewrap, each hand-in runs as a user of its own, who could read the solutions or "
            f"the class. Close them to others:\n    chmod o= {shlex.join(map(str, exposed))}\n{WAY_OUT}"
        )
    note("Each hand-in runs as a user of its own, with no network.")
    return AnotherUser((), scratch)


def _others_can_read(path: Path) -> bool:
    if not path.is_dir() and not path.is_file():
        return False
    needed = stat.S_IXOTH if path.is_dir() else stat.S_IROTH
    return bool(path.stat().st_mode & needed) and all(up.stat().st_mode & stat.S_IXOTH for up in path.parents)


def _remove_links_out_of(home: Path) -> None:
    """The grader is not confined, and would follow them when it reads an output or quotes a source."""
    inside, folders = home.resolve(), [home]
    while folders:
        folder = folders.pop()
        folder.chmod(folder.stat().st_mode | stat.S_IRWXU)
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                folders.append(Path(entry))
            elif entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(inside):
                os.unlink(entry)

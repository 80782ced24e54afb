"""Proves an archive: unpacks it outside the project, builds it as a grader would, and runs the cases."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ..assignment import SCRIPTS, Assignment, ReferenceCase
from ..errors import Failure
from ..files import scratch_directory
from ..handin.archives import BadHandin, unpack
from ..handin.building import CannotTell, NeedsGpu
from ..handin.discover.build import find_build
from ..handin.handin import open_handin
from ..handin.machine import Gpu, Machine, choose_gpu, prepare_machine
from ..handin.program import Program
from ..handin.recipe import Recipe
from ..needs import find_nvcc
from ..review.review import review
from ..student.folder import Folder

CASES_SECONDS = 1800
# Without a GPU, nvcc builds for the courses' card.
COURSE_CARD = Gpu("A100", 80)


class Disproved(Failure):
    """The archive does not build or fails a case, or this machine cannot tell."""


def prove(name: str, content: bytes, folder: Folder, device: str, data: Path | None) -> Iterator[str]:
    """Yields what it has seen. Ours must give the very bytes, and a student's must satisfy the grader."""
    with scratch_directory() as scratch:
        archive = scratch / name
        archive.write_bytes(content)
        if not folder.source and not data and _plain_cases(folder.assignment):
            yield from _prove_exactly(archive, folder.assignment, device)
            return
        result = review(folder, archive, device, data)
        grade = result.grade
        yield f"Unpacked elsewhere and graded:\n{result.screen()}\n"
        if not grade.passed:
            raise Disproved(
                "only a GPU node can prove this hand-in" if grade.needs_gpu else "the hand-in fails"
            )
        if result.errors:
            yield "It passes the grader's cases, but with such errors it may fail on another run or card."


def _prove_exactly(archive: Path, assignment: Assignment, device: str) -> Iterator[str]:
    scratch, opencv = archive.parent, assignment.section("grading").get("opencv", False)

    def build(place: str, machine: Machine, compiler: str) -> Path:
        tree = scratch / place / "handin"
        try:
            unpack(archive, tree)
            handin = open_handin(tree, assignment.section("program"), {})
            return find_build(Program(handin, Recipe(), machine, CASES_SECONDS)).build({}).executable
        except BadHandin as error:
            raise Disproved(f"with {compiler}, the hand-in {error}\n{error.detail}".strip()) from None
        except NeedsGpu as error:
            raise Disproved(f"only a GPU node can prove this hand-in: {error}") from None
        except CannotTell as error:
            raise Disproved(f"this machine cannot prove this hand-in: {error}") from None

    gpu = choose_gpu(device)
    if not gpu and not find_nvcc():
        yield "There is no nvcc here, so it was not built for a GPU."
    elif not gpu:
        try:
            for_gpu = prepare_machine(COURSE_CARD, scratch / "nvcc", opencv)
        except Failure as error:
            yield f"It was not built for a GPU: {error}"
        else:
            build("compiled", for_gpu, "nvcc")
            yield "Unpacked elsewhere, it builds with nvcc."
    machine = prepare_machine(gpu, scratch, opencv)
    compiler = "nvcc" if gpu else "nvcc-cpu"
    executable = build("built", machine, compiler)
    yield f"Unpacked elsewhere, it builds with {compiler}."
    passed = _run_reference_cases(assignment, executable, machine, scratch)
    yield f"On the {gpu.name if gpu else 'CPU'}, it passes {passed}"


def _plain_cases(assignment: Assignment) -> list[ReferenceCase]:
    """Those that `run-cases --plain` runs: they take no option, and need no oracle."""
    return [case for case in assignment.cases() if not case.takes_an_option and case.expected != "-"]


def _run_reference_cases(assignment: Assignment, executable: Path, machine: Machine, scratch: Path) -> str:
    command: list[str | Path] = [SCRIPTS / "run-cases", "--plain", executable]
    done = machine.run(command, assignment.directory, scratch, CASES_SECONDS)
    if done.problem:
        raise Disproved(f"the hand-in fails a reference case:\n{done.tail(40)}")
    count = len(_plain_cases(assignment))
    if (assignment.directory / "reference" / "course-cases.tsv").is_file():
        return f"{count} reference cases, on our stand-ins (DATA=DIR supplies the course's files)."
    return f"{count} reference cases."

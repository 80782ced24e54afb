"""Runs a program on a case, and compares what it writes with what is expected."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ..child import Finished
from ..compare.files import compare
from ..compare.verdict import Comparison, Rules
from ..compare.words import WordRules, compare_words
from .program import Program
from .recipe import Values, filled

Grid = tuple[int, ...]  # empty where the assignment has none
Outputs = Mapping[str, bytes]

MOST_DESCRIBED = 3  # of the outputs that differ
STDOUT = "stdout"
OUT, OUT_FILE = "{out}", "output.csv"  # the file that the command line names


@dataclass(frozen=True)
class Case:
    """A row of the rubric, or a probe: a small run that costs no points and shows one kind of mistake."""

    name: str
    points: float
    words: tuple[str, ...]
    inputs: Mapping[str, Path]  # by their names in the run's directory
    rules: Mapping[str, Rules | WordRules]  # for STDOUT, OUT, and patterns of files' names
    expected: Outputs | None = None  # None: whatever the solution writes
    grids: tuple[Grid, ...] = ((),)
    stdin: str = ""
    hidden: bool = False
    hint: str = ""  # a probe's: what its failure means
    expected_file: Path | None = None  # where a table's expected output was read

    def values(self, grid: Grid) -> Values:
        """For the words in a recipe's braces."""
        values: dict[str, object] = {str(place): word for place, word in enumerate(self.words, 1)}
        values |= {"grid": grid, "out": OUT_FILE}
        every: list[str] = []
        for word in self.words:
            every += map(str, grid) if word == "{grid}" else [word.replace(OUT, OUT_FILE)]
        return {**values, "all": tuple(every)}


@dataclass(frozen=True)
class CaseRun:
    grid: Grid
    command: str
    finished: Finished
    outputs: Outputs
    differences: Mapping[str, Comparison] = field(default_factory=dict)  # by output

    @property
    def problem(self) -> str:
        return self.finished.problem or ("" if self.outputs else "wrote no output file")

    @property
    def passed(self) -> bool:
        return not self.problem and not self.differences

    @property
    def difference(self) -> Comparison | None:
        """The first, if the program came to its end."""
        return None if self.problem else next(iter(self.differences.values()), None)

    def text(self) -> str:
        if self.problem and (self.finished.problem or OUT in self.differences or not self.differences):
            return "\n".join(
                filter(None, [f"$ {self.command}", self.finished.tail(8), f"It {self.problem}."])
            )
        lines, names = [f"$ {self.command}"], list(self.differences)
        for name in names[:MOST_DESCRIBED]:
            text = self.differences[name].text(with_options=False)  # a student does not run compare
            lines.append(text if name == OUT else f"{name}: {text}")
        if rest := names[MOST_DESCRIBED:]:
            lines.append(f"Also wrong, missing or extra: {', '.join(rest)[:2000]}")
        return "\n".join(lines)


def run_case(program: Program, case: Case, grid: Grid, env: Mapping[str, str] | None = None) -> CaseRun:
    """In a new directory with copies of the inputs, so that no earlier output can pass for this one's."""
    values = case.values(grid)
    with tempfile.TemporaryDirectory(prefix="run-", dir=program.handin.home) as scratch:
        folder = Path(scratch).resolve()
        for name, source in case.inputs.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)
        finished = program.run(values, folder, env, case.stdin)
        outputs: dict[str, bytes] = {}
        for pattern in case.rules:
            if pattern == STDOUT:
                outputs[STDOUT] = finished.stdout.encode()
            elif pattern != OUT:
                files = (path for path in sorted(folder.glob(pattern)) if _is_own_file(path, folder))
                outputs |= {path.relative_to(folder).as_posix(): _read(path) for path in files}
            elif _is_own_file(path := folder / filled(program.recipe.output or OUT, values), folder):
                outputs[OUT] = _read(path)
    differences = {} if case.expected is None else find_differences(case, case.expected, outputs)
    return CaseRun(grid, program.command(values), finished, outputs, differences)


@contextmanager
def kept_secret(case: Case, program: Program) -> Iterator[None]:
    """What a program stores during a hidden case is gone afterwards, so no later run can show it."""
    if not case.hidden:
        yield
        return
    program.build({})
    home = program.handin.home
    with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
        before = shutil.copytree(home, Path(scratch) / "before", symlinks=True)
        try:
            yield
        finally:
            home.rename(Path(scratch) / "after")
            before.rename(home)


def find_differences(case: Case, expected: Outputs, outputs: Outputs) -> dict[str, Comparison]:
    verdicts = {}
    for name in dict.fromkeys([*expected, *outputs]):
        if name not in outputs:
            verdicts[name] = Comparison(False, ["the file is missing"])
        elif name not in expected:
            verdicts[name] = Comparison(False, ["the file is extra: the solution writes none of that name"])
        else:
            verdicts[name] = _compare(expected[name], outputs[name], rules_for(case, name))
    return {name: verdict for name, verdict in verdicts.items() if not verdict.same}


def rules_for(case: Case, name: str) -> Rules | WordRules:
    """Those under its own name, or else under the first pattern that fits."""
    fitting = [rules for pattern, rules in case.rules.items() if Path(name).match(pattern.replace("**/", ""))]
    if name in case.rules:
        return case.rules[name]
    return fitting[0] if fitting else WordRules()


def _compare(expected: bytes, output: bytes, rules: Rules | WordRules) -> Comparison:
    if len(output) > 16 * len(expected) + (1 << 24):  # reading it would take many times its size in memory
        return Comparison(False, [f"expected {len(expected):,} bytes, got {len(output):,}"])
    return (
        compare(expected, output, rules)
        if isinstance(rules, Rules)
        else compare_words(expected, output, rules)
    )


def _is_own_file(path: Path, folder: Path) -> bool:
    """A link could lead to the expected output."""
    return path.is_file() and path.resolve().is_relative_to(folder)


def _read(path: Path) -> bytes:
    path.chmod(0o600)
    return path.read_bytes()

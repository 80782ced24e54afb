"""Copies of a student's sources with other constants, and their builds. Their directory is only read."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from pathlib import Path

from ..assignment import Assignment
from ..errors import Failure, note
from ..handin.archives import BadHandin
from ..handin.building import Builder, NeedsGpu
from ..handin.machine import choose_gpu, prepare_machine
from ..handin.sources import source_files
from .subject import REFUSAL, Refused, Wrong

Texts = Mapping[str, bytes]


class Copies:
    def __init__(
        self, assignment: Assignment, source: Path, device: str, scratch: Path, counting: bool = False
    ) -> None:
        """With `counting`, the builds are for `cuda-labs profile`."""
        self.assignment, self.source, self.scratch = assignment, source, scratch
        self.texts = {path.name: path.read_bytes() for path in source_files(source)}
        kernels = [name for name in self.texts if name.endswith(".cu")]
        if not kernels:
            raise Failure(f"there is no .cu file in {source}")
        self.name = f"{', '.join(kernels)} in {source.resolve().name}/"
        opencv = assignment.section("grading").get("opencv", False)
        self.machine = prepare_machine(choose_gpu(device), scratch, opencv, check=counting)
        if counting:
            self.machine.environment["CUDA_LABS_GENCODE"] = "--check=traffic"
        self.built: dict[tuple[bytes, ...], tuple[Path, Path]] = {}
        self.builds_as_it_is = self.error_shown = False

    def write(self, texts: Texts) -> Path:
        tree = Path(tempfile.mkdtemp(dir=self.scratch)) / "source"
        tree.mkdir()
        for name, text in texts.items():
            (tree / name).write_bytes(text)
        return tree

    def build(self, texts: Texts) -> tuple[Path, Path]:
        """The executable, and the directory that it may write in."""
        key = tuple(texts.values())
        try:
            self.built[key] = self.built.get(key) or self._build(texts)
        except BadHandin as error:
            if REFUSAL.search(str(error)):
                raise Refused(str(error)) from None
            self._require_sound_source()
            # Another shape may still build. The compiler's whole message is shown once.
            if not self.error_shown:
                note(error.detail)
                self.error_shown = True
            raise Wrong("it does not build with these values") from None
        self.builds_as_it_is = True
        return self.built[key]

    def _build(self, texts: Texts) -> tuple[Path, Path]:
        tree = self.write(texts)
        try:
            return Builder(tree, self.machine).build(self.assignment.section("program")), tree.parent
        except NeedsGpu as error:
            raise Failure(f"{self.source} needs a real GPU: {error}") from None

    def _require_sound_source(self) -> None:
        try:
            if not self.builds_as_it_is:
                self._build(self.texts)
        except BadHandin as error:
            raise Failure(f"{self.name} does not build:\n{error.detail or error}") from None
        self.builds_as_it_is = True

"""One process that runs a shape for each line that it is sent, as our programs do under --shapes."""

from __future__ import annotations

import contextlib
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..child import Finished


class ShapeSeries:
    def __init__(self, command: Sequence[str | Path], scratch: Path) -> None:
        handle, self.log = tempfile.mkstemp(dir=scratch)
        with open(handle, "w") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
            )

    def run(self, shape: Sequence[int]) -> tuple[Finished, str]:
        """What it printed for this shape, and the line of JSON that ends that. After a failure it is over."""
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError):
            print(*shape, file=self.process.stdin, flush=True)
        printed = ""
        for line in self.process.stdout:
            if line.startswith("{"):
                return Finished(0, printed, "", 0, ""), line
            printed += line
        status = self.process.wait()
        problem = f"crashed (signal {-status})" if status < 0 else f"ended with exit status {status}"
        return Finished(status, printed, Path(self.log).read_text(errors="replace"), 0, problem), ""

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(BrokenPipeError):
            self.process.communicate()

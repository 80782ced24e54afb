"""One process that runs a shape for each line that it is sent, as our programs do under --shapes."""

from __future__ import annotations

import contextlib
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..child import Finished, own_end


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
        ending, problem = own_end(status)
        said = Path(self.log).read_text(errors="replace")
        return Finished(status, printed, said, 0, problem or "ended before it gave its times", ending), ""

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(BrokenPipeError):
            self.process.communicate()

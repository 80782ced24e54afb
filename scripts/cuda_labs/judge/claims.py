"""For an assignment that has neither expected outputs nor a judge of its launches."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Any

from ..handin.archives import BadHandin
from ..handin.building import Builder, NeedsGpu
from ..handin.recipe import Help
from .base import Judge
from .grade import Grade, Mark


class ByClaims(Judge):
    def judge(self, tree: Path, help: Help, notes: list[str]) -> Grade:
        builder = self.builder(tree, self.machine, help, notes)
        grade = Grade("", self.machine.device, [], ["self-reported"])
        for check in self.rubric.settings["checks"]:
            name = check["name"]
            try:
                mark, note = self.run_check(builder, check)
            except BadHandin as error:
                mark, note = Mark(name, 0, False, f"It {error}\n{error.detail}".strip()), str(error)
            except NeedsGpu as error:
                mark, note = Mark(name, 0, None), f"needs a real GPU: {error}"
            grade.marks.append(mark)
            grade.notes += [f"{name}: {note}"] * bool(note)
        return grade

    def run_check(self, builder: Builder, check: dict[str, Any]) -> tuple[Mark, str]:
        source, arguments = check.get("source", "") if check.get("bare") else "", check.get("arguments", "")
        executable, home = (
            builder.build(check["program"], source, check.get("target", "")),
            builder.tree.parent,
        )
        done = self.machine.run(
            [executable, *arguments.split()], Path(tempfile.mkdtemp(dir=home)), home, self.seconds
        )
        failed, passed = (
            re.search(self.rubric.settings[key], done.stdout + done.stderr) for key in ("failed", "passed")
        )
        problem = "reports a failure" if failed else done.problem or ("" if passed else "reports no verdict")
        command = f"$ ./{executable.name} {arguments}".strip()
        return Mark(check["name"], 0, not problem, f"{command}\n{done.tail(12)}"), problem

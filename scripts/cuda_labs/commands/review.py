"""Say what is wrong with your own code, and at which line (make review).

It runs the grader's cases and the checker, with or without a GPU. The exit status is 0 only if it finds
nothing to mend.
"""

from __future__ import annotations

import argparse

from ..errors import UsageError
from ..files import scratch_directory
from ..handin.recipe import RECIPE, read_recipe
from ..handin.sources import copy_code
from ..options import chosen_device
from ..review.review import failed_own_test, next_step, review, screen
from ..student.folder import add_folder_arguments, directory, read_folder
from ..sweep.machine import add_machine_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder_arguments(parser)
    add_machine_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    folder, data = read_folder(arguments), directory("DATA", arguments.data)
    if not folder.source:
        raise UsageError(
            "say where your code is, as in `make review SRC=DIR`; `make starter` gives a blank one"
        )
    with scratch_directory() as scratch:
        copy_code(folder.source, scratch)
        grade = review(
            folder, scratch, chosen_device(arguments.device), data, read_recipe(folder.source / RECIPE)
        )
    step = next_step(grade)
    fault = "" if step else failed_own_test(folder)
    step = "mend that, and then run `make review` again" if fault else step
    praise = (
        "Every case passes, but see the notes."
        if grade.notes or grade.remarks
        else "Nothing is wrong that we can find."
    )
    print(*filter(None, [screen(folder, grade), fault, f"Next: {step}." if step else praise]), sep="\n\n")
    return 1 if step else 0

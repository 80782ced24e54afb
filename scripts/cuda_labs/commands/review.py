"""Say what is wrong with your own code, and at which line (make review).

It runs the grader's cases and the checker, with or without a GPU, and traces the first wrong value. The exit
status is 0 only if it finds nothing to mend.
"""

from __future__ import annotations

import argparse

from ..errors import UsageError
from ..files import scratch_directory
from ..handin.recipe import RECIPE, read_recipe
from ..handin.sources import copy_code
from ..options import chosen_device
from ..review.review import review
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
        recipe = read_recipe(folder.source / RECIPE)
        result = review(folder, scratch, chosen_device(arguments.device), data, recipe, own_test=True)
    step = result.next_step()
    praise = (
        "Every case passes, but see the notes."
        if result.grade.notes or result.grade.remarks or result.warnings
        else "Nothing is wrong that we can find."
    )
    print(result.screen(), f"Next: {step}." if step else praise, sep="\n\n")
    return 1 if step else 0

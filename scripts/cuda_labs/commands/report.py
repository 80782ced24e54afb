"""Write an assignment's PDF report from its sweep.csv and report.md (make report).

It needs matplotlib, and no GPU.
"""

from __future__ import annotations

import argparse

from ..report.report import make_report
from ..student.author import add_author_arguments, read_author
from ..student.folder import add_folder_arguments, read_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder_arguments(parser)
    add_author_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    print(f"The report is {make_report(read_folder(arguments), read_author(arguments))}.")
    return 0

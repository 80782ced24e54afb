"""The file for Canvas's gradebook import. It follows Canvas's gradebook_importer.rb."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import Failure, note
from ..handin.archives import some
from ..handin.submissions import Person, Submission
from ..judge.feedback import EXCUSED, ORIGIN, one_line
from ..written import replace_file
from .cells import as_text
from .results import Result

HEADER = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")


def export(path: Path, title: str, results: Sequence[Result], obstacles: Sequence[str]) -> None:
    """A student without a total gets no row, since Canvas would erase the grade that it has."""
    ready = [result for result in results if result.ruling.score and not result.ruling.review]
    if obstacles := [*obstacles, *_obstacles(results, ready)]:
        old = ", and the one that is there is out of date" if path.is_file() else ""
        raise Failure("\n  ".join([f"{path} was not written{old}:", *map(one_line, obstacles)]))

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*HEADER, as_text(title)])
    for result in ready:
        score, writeup = result.ruling.score, result.ruling.writeup
        total = score if score == EXCUSED else f"{float(score) + float(writeup or 0):g}"
        for person in result.submission.people or [Person(result.submission.name)]:
            writer.writerow([as_text(person.name), *_ids(result.submission, person), "", total])
    replace_file(path, text.getvalue().encode(errors="backslashreplace"), ORIGIN)

    if ready and not any(result.ruling.writeup for result in ready):
        note(f"{path} has no write-ups. They come from the gradebook, by --csv, as do all typed marks.")
    if left := [one.submission.name for one in results if one.ruling.review or not one.ruling.score]:
        note(one_line(f"warning: {path} leaves out those under review or without a score: {some(left)}."))


def _ids(submission: Submission, person: Person) -> tuple[str, str, str]:
    """Canvas finds a student by its own ID, else by the school's ID or login, else by name."""
    if submission.service == "Canvas":
        return person.id, "", ""
    if submission.service == "Gradescope":
        return "", person.id if person.id.isalnum() else as_text(person.id), as_text(person.email)
    return "", "", ""


def _obstacles(results: Sequence[Result], ready: Sequence[Result]) -> Iterator[str]:
    if any(result.submission.service == "Canvas" and not result.submission.id for result in results):
        yield (
            "The download is anonymous, and Canvas's import cannot match anonymous names. "
            "Enter the scores in SpeedGrader, or download again once the names are shown."
        )
    for result in results:
        yield from (f"{result.submission.name}: {fault}." for fault in result.ruling.faults)
    blank = [one.submission.name for one in ready if not one.ruling.writeup and one.ruling.score != EXCUSED]
    if blank and any(result.ruling.writeup for result in results):
        yield f"Others have points for the write-up, but not {some(blank)}. Type 0 where you mean it."
    people = Counter(person for result in ready for person in result.submission.people if person.id)
    if twice := [person.name for person, count in people.items() if count > 1]:
        yield f"There are several hand-ins of {some(twice)}, and Canvas takes one grade. Grade only one."

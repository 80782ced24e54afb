"""What students see of a grade, and what the grader sees of a class. The grades are made up here."""

import json
import os
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import unquote

from cuda_labs.course.overview import table, totals_text
from cuda_labs.course.results import results_of, write_feedback, write_folder
from cuda_labs.course.summary import summary_page
from cuda_labs.handin.submissions import Submission
from cuda_labs.judge.feedback import Ruling
from cuda_labs.judge.grade import Grade, Mark
from programs import ProgramTest


def grade_of(name="ann", a=True, b=True, **fields):
    return Grade(name, "cpu", [Mark("a", 60, a), Mark("b", 30, b)], **fields)


class Folder(ProgramTest):
    def test_a_score_under_review_is_provisional_until_it_is_accepted(self):
        grade = grade_of(review=["two programs"])
        write_folder(self.dir, grade)
        self.assertIn("ann: 90 of 90 (provisional)", self.read("feedback.txt"))
        self.assertRegex(json.loads(self.read("results.json"))["output"], "(?s)provisional.*two programs")
        write_feedback(self.dir, grade, replace(Ruling.of(grade), review=()))
        self.assertNotRegex(self.read("feedback.txt") + self.read("results.json"), "provisional|two programs")

    def test_a_hidden_case_shows_only_its_points(self):
        marks = [Mark("small", 60, True, "Right."), Mark("secret", 30, False, "$ ./a 17x19", hidden=True)]
        said = {name: [f"open {name}"] for name in ("notes", "review", "remarks")}
        write_folder(
            self.dir, Grade("ann", "cpu", marks, files={"secret.png": b"", "small.png": b""}, **said)
        )
        self.assertEqual([path.name for path in self.dir.glob("*.png")], ["small.png"])
        for name in "feedback.txt", "results.json":
            self.assertNotRegex(self.read(name), "secret|17x19")
            self.assertIn("open notes", self.read(name))
        self.assertIn("hidden case 1: 0 of 30", self.read("feedback.txt"))
        self.assertIn("secret: 0 of 30\n  $ ./a 17x19\n  secret.png shows", self.read("hidden/feedback.txt"))
        self.assertTrue((self.dir / "hidden/secret.png").is_file())

    def test_our_stale_files_go_and_the_graders_stay(self):
        write_folder(self.dir, grade_of(files={"recipe.txt": b"1", "any.dat": b"2", "edited.txt": b"3"}))
        self.write("edited.txt", "mine")
        self.write("help.txt", "mine")
        write_folder(self.dir, grade_of())
        left = sorted(name for name in os.listdir(self.dir) if name[0] != ".")
        self.assertEqual(left, ["edited.txt", "feedback.txt", "grade.json", "help.txt", "results.json"])


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.rows = set(), set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links |= {unquote(value) for name, value in attributes if name in ("href", "src")}
        if tag in ("tr", "h2"):
            self.rows.append([])

    def handle_data(self, data):
        if self.rows and data.strip():
            self.rows[-1].append(data.strip())


class Class(ProgramTest):
    def setUp(self):
        super().setUp()
        race = {"kind": "race", "severity": "error", "headline": "a race at line 7"}
        grades = [
            grade_of("<script>é</script>", remarks=["no PDF"]),
            grade_of(
                "bob",
                b=False,
                notes=["b: <img src=x>"],
                mistakes=["b: <img src=x>"],
                review=["two <i>programs"],
            ),
            grade_of("cy", b=False, notes=["a race at line 7"], mistakes=["b: <img src=x>"], findings=[race]),
            grade_of("dee", False, False, notes=["does not build: line 3"], mistakes=["does not build"]),
            grade_of("eve", None, None, review=["needs a real GPU"]),
        ]
        self.results = results_of(
            {Submission(one.name, self.dir, folder=f"é {place}"): one for place, one in enumerate(grades)}
        )

    def test_the_terminal_has_the_reasons_and_the_totals_but_no_remarks(self):
        self.assertRegex(table(self.results), r"bob +60 +0 +60 +REVIEW \(two <i>programs\) b: ")
        self.assertNotIn("no PDF", table(self.results))
        self.assertEqual(
            totals_text(self.results).splitlines(),
            [
                "Hand-ins: 5. Under review: 2.",
                "The median score is 60 of 90, and the mean 52.5. Full marks: 1. No points: 1.",
                "Passed: a 3/4, b 1/4.",
                "Commonest: b: <img src=x> (2).",
            ],
        )

    def test_the_page_has_the_counts_and_keeps_students_text_as_text(self):
        page = Page(summary_page("<i>task", self.results))
        self.assertFalse(page.tags & {"script", "img", "i", "link"})
        self.assertEqual(page.links, {"#review", *(f"é {place}/feedback.txt" for place in range(5))})
        for row in (
            ["60", "2"],
            ["a", "3 of 4", "75%"],
            ["bob", "60", "two <i>programs"],
            ["b: <img src=x>", "bob", ",", "cy", "2"],
            ["check: race", "cy", "1"],
            ["does not build", "dee", "1"],
            ["<script>é</script>", "60", "30", "90", "(no PDF)"],
        ):
            self.assertIn(row, page.rows)

    def test_many_different_scores_are_counted_in_bands(self):
        first = self.results[0]
        results = [replace(first, ruling=replace(first.ruling, score=str(score))) for score in range(91)]
        rows = Page(summary_page("task", results)).rows
        self.assertIn(["90", "1"], rows)
        self.assertEqual([row[1] for row in rows if " to under " in row[0]], ["9"] * 10)

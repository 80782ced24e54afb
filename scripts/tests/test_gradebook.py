"""What the grader types into the gradebook, and what reaches Canvas. The grades are made up here."""

import contextlib
import csv
import io

from cuda_labs.course import canvas
from cuda_labs.course.gradebook import Book
from cuda_labs.course.results import results_of
from cuda_labs.errors import Failure
from cuda_labs.handin.submissions import Person, Submission
from cuda_labs.judge.grade import Grade, Mark
from programs import ProgramTest


class BookTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.path, self.grades = self.dir / "grades.csv", {}
        self.student("ann")
        self.student("bob", b=False)

    def student(self, name, a=True, b=True, code="1", report="1", id="", service="", **fields):
        one = Submission(name, self.dir, None, service, (Person(name, id),), folder=name, identity=id or name)
        marks = [Mark("a", 60, a), Mark("b", 30, b)]
        self.grades[one] = Grade(name, "cpu", marks, handin={"a.cu": code, "a.pdf": report}, **fields)

    def export(self, writeup=10):
        """One run. Returns Canvas's totals by name."""
        with contextlib.redirect_stderr(io.StringIO()) as said:
            results, obstacles = Book(self.path, self.dir, writeup).update(results_of(self.grades))
            canvas.export(self.dir / "canvas.csv", "task", results, obstacles)
        self.said = said.getvalue()
        return {row["Student"]: row["task"] for row in csv.DictReader(io.StringIO(self.read("canvas.csv")))}

    def assert_stops(self, *saying):
        before = self.files().get("canvas.csv")
        with self.assertRaises(Failure) as caught:
            self.export()
        for words in saying:
            self.assertIn(words, str(caught.exception))
        self.assertEqual(self.files().get("canvas.csv"), before)

    def rows(self):
        return list(csv.DictReader(io.StringIO(self.path.read_text(encoding="utf-8-sig"))))

    def row(self, name):
        (row,) = [row for row in self.rows() if row["submission"] == name]
        return row

    def save(self, rows, encoding="utf-8-sig"):
        with open(self.path, "w", encoding=encoding, errors="replace", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)

    def type(self, name, **cells):
        self.save([row | cells if row["submission"] == name else row for row in self.rows()])


class Rows(BookTest):
    def test_the_new_columns_follow_the_released_ones_after_a_byte_order_mark(self):
        self.student("cy", id="7")
        self.export()
        header = b"\xef\xbb\xbfsubmission,a,b,score,writeup,notes,id,review,remarks,key\n"
        self.assertTrue(self.path.read_bytes().startswith(header))
        before = self.path.read_bytes()
        self.export()
        self.assertEqual(self.path.read_bytes(), before)

    def test_marks_stay_with_a_name_that_is_mangled_corrected_or_sorted(self):
        self.grades = {}
        names = ["Łukasz", "O'Neil", "Jhon", "Bo  Ek", "Bo Ek"]
        for name in names:
            self.student(name, b=False, notes=["2×2 → 1"])
        self.export()
        rows = [row | {"score": f"7{number}.5"} for number, row in enumerate(self.rows())]
        rows[1]["submission"], rows[2]["submission"] = "O’Neil", "John"
        self.save(rows[::-1], "cp1252")
        for _ in range(2):
            self.assertEqual(self.export(), dict(zip(names, ["70.5", "71.5", "72.5", "73.5", "74.5"])))
            shown = [row["submission"] for row in self.rows()]
            self.assertEqual(shown, ["Bo Ek", "Bo  Ek", "John", "O’Neil", "Łukasz"])
        self.assertEqual(self.row("John")["notes"], "2×2 → 1")

    def test_a_typed_mark_of_nobody_stops_the_export(self):
        self.export()
        self.save([*self.rows(), {"submission": "on paper", "score": "70"}])
        self.assert_stops("row 4", "'on paper'")
        self.type("on paper", score="", notes="70")
        self.type("bob", b="15")
        self.assertEqual(self.export(), {"ann": "90", "bob": "75"})
        self.grades = {}
        self.student("robert")
        self.assert_stops("row 3", "'bob'")
        self.type("bob", b="")
        self.assertEqual(self.export(), {"robert": "90"})

    def test_typed_marks_that_went_with_their_row_are_named(self):
        self.export()
        self.type("bob", score="70")
        self.export()
        self.path.write_text("")
        self.assert_stops("lost the row of 'bob'", "score '70'")
        self.assertEqual(self.export(), {"ann": "90", "bob": "60"})

    def test_keys_that_cannot_be_trusted_stop_the_run(self):
        self.export()
        ann, bob = self.rows()
        for rows, saying in (
            ([ann | {"submission": "cy"}, ann, bob], "both have the key of 'ann'"),
            ([ann | {"key": bob["key"]}, bob | {"key": ann["key"]}], "but the key of 'bob'"),
            ([ann | {"key": "locker 7"}, bob], "'locker 7' is no key"),
        ):
            self.save(rows)
            self.assert_stops(saying)
            self.assertEqual(self.rows(), rows)

    def test_a_copy_that_was_open_during_a_regrade_brings_no_old_marks_back(self):
        self.export()
        ann, bob = self.rows()
        self.student("bob", code="2")
        self.export()
        self.save([ann | {"writeup": "9"}, bob | {"writeup": "5"}])
        self.assertEqual(self.export(), {"ann": "99", "bob": "95"})

    def test_such_a_copy_without_its_keys_goes_to_review(self):
        self.export()
        rows = self.rows()
        self.student("bob", code="2")
        self.export()
        self.save([row | {"key": ""} for row in rows])
        self.assertEqual(self.export(), {"ann": "90"})
        self.assertIn("may be an old mark", self.row("bob")["review"])

    def test_a_column_that_counts_cannot_be_renamed_or_doubled(self):
        self.export()
        self.type("ann", writeup="9")
        self.type("bob", writeup="0")
        text = self.path.read_text()
        for old, new, saying in (
            ("writeup", "Write-up", "lost its column writeup"),
            (",b,", ",large,", "lost its column b"),
            ("notes", "Writeup", "2 columns named writeup"),
        ):
            self.path.write_text(text.replace(old, new))
            for _ in range(2):
                self.assert_stops(saying)
        self.path.write_text(text.replace("writeup", " WriteUp"))
        self.assertEqual(self.export(), {"ann": "99", "bob": "60"})

    def test_a_lost_or_damaged_record_stops_the_export(self):
        self.export()
        self.type("bob", score="70")
        self.write(".grades.csv.json", "{")
        self.assert_stops("is damaged")
        (self.dir / ".grades.csv.json").unlink()
        self.assert_stops("no record", "grades.1.csv")


class Totals(BookTest):
    def test_a_mistyped_number_stops_the_export(self):
        self.export()
        self.type("ann", writeup="9")
        for cells, saying in (
            ({"writeup": "85"}, "bob: '85' in writeup is not a number from 0 to 10"),
            ({"writeup": "EX"}, "belongs in score"),
            ({"writeup": "1", "score": "900"}, "'900' in score"),
            ({"score": "-5"}, "'-5' in score"),
            ({"score": "", "b": "3O"}, "'3O' in b"),
        ):
            self.type("bob", **cells)
            self.assert_stops(saying)
        self.type("bob", b=" 7,50", writeup="15")
        self.assertEqual(self.export(writeup=20), {"ann": "99", "bob": "82.5"})

    def test_a_blank_writeup_among_typed_ones_stops_the_export(self):
        self.assertEqual(self.export(), {"ann": "90", "bob": "60"})
        self.assertIn("has no write-ups", self.said)
        self.type("ann", writeup="9")
        self.assert_stops("but not bob")
        self.type("bob", score="ex")
        self.assertEqual(self.export(), {"ann": "99", "bob": "EX"})

    def test_an_anonymous_download_and_a_student_who_is_there_twice_are_named(self):
        self.student("anon_x7Yz2", service="Canvas")
        self.assert_stops("anonymous")
        self.grades = {}
        for identity in "7", "7 (2)":
            twin = Submission(identity, self.dir, None, "Canvas", (Person("cy", "7"),), identity=identity)
            self.grades[twin] = Grade("cy", "cpu", [Mark("a", 60, True), Mark("b", 30, True)])
        self.assert_stops("several hand-ins of cy")


class Review(BookTest):
    def setUp(self):
        super().setUp()
        self.student("bob", b=False, review=["a race"])
        self.assertEqual(self.export(), {"ann": "90"})

    def test_the_row_shows_its_score_and_stays_out_until_it_is_accepted(self):
        self.assertEqual([self.row("bob")[name] for name in ("score", "review")], ["60", "a race"])
        self.assertIn("leaves out those under review or without a score: bob", self.said)
        for cells in {"review": ""}, {"b": "10"}:
            self.type("bob", **cells)
            self.assertNotIn("bob", self.export())
        self.type("bob", review="OK.")
        for _ in range(2):
            self.assertEqual(self.export()["bob"], "70")
        self.type("bob", review="")
        self.assertNotIn("bob", self.export())

    def test_a_typed_score_settles_it(self):
        for cells, total in ({"score": "65"}, "65"), ({"score": "", "review": ""}, None):
            self.type("bob", **cells)
            self.assertEqual(self.export().get("bob"), total)
            self.assertEqual(self.row("bob")["review"], "ok" if total else "a race")
        self.type("bob", b="10", score="70")
        for _ in range(2):
            self.assertEqual(self.export()["bob"], "70")

    def test_an_acceptance_lapses_with_the_handin_the_reasons_or_the_score(self):
        now = {"b": False, "review": ["a race"]}
        for change in {"code": "2"}, {"review": ["two programs"]}, {"a": False}:
            self.type("bob", review="ok")
            self.assertIn("bob", self.export())
            now |= change
            self.student("bob", **now)
            for _ in range(2):
                self.assertNotIn("bob", self.export())
                self.assertEqual(self.row("bob")["review"], now["review"][0])

    def test_an_acceptance_is_of_the_row_that_the_grader_saw(self):
        self.type("bob", review="ok")
        self.student("bob", b=False, review=["a race"], code="2")
        self.assertNotIn("bob", self.export())

    def test_a_mark_that_was_typed_for_an_earlier_handin_goes_to_review(self):
        self.type("ann", b="20", writeup="5")
        self.assertEqual(self.export(), {"ann": "85"})
        for change, column in ({"code": "2"}, "b"), ({"code": "2", "report": "2"}, "writeup"):
            self.student("ann", **change)
            for _ in range(2):
                self.assertEqual(self.export(), {})
                self.assertTrue(
                    self.row("ann")["review"].endswith(f"{column} was typed for an earlier hand-in")
                )
            self.type("ann", review="ok")
            for _ in range(2):
                self.assertEqual(self.export(), {"ann": "85"})

    def test_a_row_without_a_score_needs_its_marks(self):
        self.student("bob", a=None, b=None, review=["needs a real GPU"])
        self.export()
        self.type("bob", review="ok")
        self.assertNotIn("bob", self.export())
        self.assertEqual(self.row("bob")["review"], "needs a real GPU")
        self.type("bob", a="60", b="0")
        self.assertEqual(self.export()["bob"], "60")

    def test_the_grader_may_hold_a_row_back(self):
        self.type("ann", review="ask her")
        for _ in range(2):
            self.assertEqual(self.export(), {})
        self.assertEqual(self.row("ann")["review"], "ask her")

"""A class from its download to the upload, on test_grade.py's made-up assignment.

Canvas's files follow its content_zipper.rb and gradebook_importer.rb, Moodle's its downloader.php.
"""

import csv
import io
import json
import os
import shutil
import stat
import zipfile

from cuda_labs.assignment import SCRIPTS
from cuda_labs.judge.grade import Grade
from programs import slow
from test_grade import HALF, MAKEFILE, RIGHT, GradeTest, handin, tarred, zipped

METADATA = """---
submission_11:
  :submitters:
  - :name: 'Last, O''First'
    :sid: '001'
    :email: first@example.edu
  - :sid: '2'
    :name: "Z\\xE9-Second"
  :history:
  - :submitters:
    - :name: Earlier-Partner
submission_12:
  :submitters:
  - :name: "=1+1"
submission_13:
  :submitters:
  - :name: Sent-Nothing
"""
PROGRAM = "__global__ void k(int* a) { a[0] = %d; }\nint main() {}\n"
ODD = {
    "copy.cu": '#!/bin/sh\nread word; [ "$word $1" = "please a b" ] && cat "$3" > "$2"\n',
    "Makefile": "all:\n\tfalse\n",
}


def packed(script=RIGHT):
    return tarred(handin(script, "mine/"))


class Downloads(GradeTest):
    def scores(self, files, *options):
        """The same for a folder and for its zip."""
        shutil.rmtree(self.dir / "class", ignore_errors=True)
        self.put({"class.zip": zipped(files), **{f"class/{name}": data for name, data in files.items()}})
        found = []
        for path in "class.zip", "class":
            (self.dir / "grades.csv").unlink(missing_ok=True)
            self.book = self.grade(path, *options)
            found.append({name: (row["score"], row.get("id")) for name, row in self.book.items()})
        self.assertEqual(*found)
        return found[0]

    def test_canvas(self):
        files = {
            "annaa_101_9001_Aa-Ann-assign4.tar.gz": packed(),
            "annaa_107_9007_Aa-Ann-assign4.tar.gz": packed(HALF),
            "bobbb_LATE_102_9002_Bb-Bob-assign4-1.tar.gz": packed(HALF),
            "bobbb_LATE_102_9003_report.pdf": "",
            "cycc_103_9004_copy-2.cu": handin()["copy.cu"],
            "cycc_103_9005_Makefile-2": MAKEFILE,
            "dee_104_text.html": "",
            "my notes.txt": "",
        }
        self.assertEqual(
            self.scores(files, "--canvas", "canvas.csv"),
            {
                "annaa": ("90", "101"),
                "annaa (2)": ("60", "107"),
                "bobbb": ("60", "102"),
                "cycc": ("90", "103"),
                "dee": ("0", "104"),
            },
        )
        self.assertIn("belong to no hand-in: my notes.txt", self.done.stderr)
        self.assertEqual(self.book["bobbb"]["notes"], "b: wrong output; late")
        self.assertIn("no .cu file", self.book["dee"]["review"])
        typed = self.read("grades.csv").replace("bobbb,60,0,60,,", 'bobbb,60,0,60,"8,5",')
        self.write("grades.csv", typed.replace("0,,", "0,0,"))
        self.grade("class", "--canvas", "canvas.csv")
        self.assertEqual(
            self.read("canvas.csv").splitlines(),
            [
                "Student,ID,SIS User ID,SIS Login ID,Section,task",
                "annaa,101,,,,90",
                "annaa,107,,,,60",
                "bobbb,102,,,,68.5",
                "cycc,103,,,,90",
            ],
        )

    def test_brightspace_keeps_every_upload_and_the_last_counts(self):
        files = {
            "41-77 - Mary-Ann Lee - Sep 24, 2024 926 PM/a.tar.gz": packed(),
            "41-77 - Mary-Ann Lee - Sep 24, 2024 1105 AM/a.tar.gz": packed(HALF),
            "41-77 - Mary-Ann Lee - Oct 1, 2024 800 AM/report.pdf": "",
            "42-77 - Bo Ek - 3 October, 2024 1200 AM - b - final.tar.gz": packed(HALF),
            "index.html": "",
        }
        self.assertEqual(self.scores(files), {"Mary-Ann Lee": ("90", "41"), "Bo Ek": ("60", "42")})
        self.assertIn("graded the upload of Sep 24, 2024 926 PM, not of", self.book["Mary-Ann Lee"]["notes"])
        self.assertNotIn("warning", self.done.stderr)

    def test_trouble_in_the_download_is_nobodys_score(self):
        whole = zipped({"ann_101_9001_a.tgz": packed(), "bob_102_9002_a.tgz": packed()})
        middle = whole.index(b"PK\3\4", 1)
        for data, expected in (
            (b"stray" + whole + b"stray", {"ann": ("90",), "bob": ("90",)}),
            (bytes(1024) + whole, {"ann": ("90",), "bob": ("90",)}),
            (whole[:middle] + b"stray" + whole[middle:], {"ann": ("", "from the download"), "bob": ("90",)}),
            (whole[:middle], {"class": ("0", "downloaded whole?")}),
        ):
            self.put({"class.zip": data, "grades.csv": ""})
            self.assert_grades(self.grade("class.zip", "--canvas", "canvas.csv"), expected)
            sent = [line.partition(",")[0] for line in self.read("canvas.csv").splitlines()[1:]]
            self.assertEqual(sent, [name for name, (score, *_) in expected.items() if score == "90"])

    def test_moodle_with_folders_and_without(self):
        files = {
            **handin(folder="Ann Lee_51_assignsubmission_file_/"),
            "Ann Lee_51_assignsubmission_onlinetext/onlinetext.html": "",
            "Zé Ek_52_assignsubmission_file_mine.tar.gz": packed(HALF),
        }
        self.assertEqual(self.scores(files), {"Ann Lee": ("90", "51"), "Zé Ek": ("60", "52")})

    def test_gradescope(self):
        files = {"submission_metadata.yml": METADATA, **handin(HALF, "submission_12/")}
        files["submission_11/Last-First.tar.gz"] = packed()
        files = {f"assignment_7_export/{name}": content for name, content in files.items()}
        team = "Last, O'First & Zé-Second"
        self.assertEqual(
            self.scores(files, "--canvas", "canvas.csv"),
            {team: ("90", "001 & 2"), "'=1+1": ("60", ""), "Sent-Nothing": ("0", "")},
        )
        self.assertEqual(self.book[team]["email"], "first@example.edu")
        self.assertIn(
            '"Last, O\'First",,001,first@example.edu,,90\nZé-Second,,2,,,90\n', self.read("canvas.csv")
        )
        link = zipfile.ZipInfo("assignment_7_export/submission_12/link")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        self.put({"class.zip": zipped({**files, link: "../submission_11/Last-First.tar.gz"})})
        self.assertIn("left out", self.grade("class.zip")["'=1+1"]["notes"])

    def test_folders_and_archives_with_their_reports_beside_them(self):
        files = {"all/Lee-Ann-4.tar.gz": packed(), **handin(HALF, "all/Lee-Bo/"), "all/Ek-Cy/essay.doc": ""}
        files |= {"all/Lee-Ann-report.pdf": "", "all/Lee.pdf": ""}
        expected = {"Lee-Ann-4": ("90", None), "Lee-Bo": ("60", None), "Ek-Cy": ("0", None)}
        self.assertEqual(self.scores(files), expected)
        self.assertIn("belong to no hand-in: Lee.pdf\n", self.done.stderr)

    @slow
    def test_what_could_be_one_or_a_class_says_how_to_settle_it(self):
        loose = {
            "ann.cu": PROGRAM % 1,
            "bob.cu": PROGRAM % 2,
            "cy.cu": "// mine\n" + PROGRAM.replace(" =", "\n=") % 1,
        }
        quick = ("--confine", "sh -c '[ $0 != nvcc ] && exec $0 \"$@\"'")  # compiles nothing
        self.assertEqual(list(self.scores(loose, *quick)), ["ann", "bob", "cy"])
        self.assertIn("--one would take it for one", self.done.stderr)
        twins = [row["notes"].partition("the same kernels as ")[2] for row in self.book.values()]
        self.assertEqual(twins, ["cy", "", "ann"])
        self.assertNotIn("ann", self.read("task-grades/cy/feedback.txt"))
        self.assertEqual(list(self.scores(loose, "--one", *quick)), ["class"])

        self.assertEqual(list(self.scores({**loose, **handin()})), ["class"])
        self.assertIn(
            "could be a class: ann.cu, bob.cu, copy.cu, cy.cu. Say --class or --one", self.done.stderr
        )
        self.assertEqual(len(self.scores({**loose, **handin()}, "--class", *quick)), 4)

        self.scores({**handin(), "old/backup.cu": "", "run_8_16_a.cu": "", "tools/starter.mk": ""})
        self.assertNotIn("class:", self.done.stderr)


@slow
class Edits(GradeTest):
    def setUp(self):
        super().setUp()
        self.put({"class/ann_7_1_a.tar.gz": packed(), "class/bob_8_2_a.tar.gz": packed(HALF)})
        self.grade("class")

    def rows(self, **options):
        text = (self.dir / "grades.csv").read_text(encoding="utf-8-sig")
        return list(csv.DictReader(io.StringIO(text), **options))

    def save_as_a_spreadsheet(self, rows):
        with open(self.dir / "grades.csv", "w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, ["Größe", *self.columns], delimiter=";")
            writer.writeheader()
            writer.writerows(rows)

    def test_typed_cells_stay_with_their_student(self):
        ann, bob = self.rows()
        self.columns = list(ann)
        ann |= {"writeup": "9,5", "Größe": "a;\nb", "score": "45"}
        self.save_as_a_spreadsheet([bob | {"writeup": "3"}, {"submission": "on paper", "score": "70"}, ann])
        self.put({"class/ann_3_3_a.tar.gz": packed(HALF), "class/bob_8_2_a.tar.gz": packed()})
        for _ in range(2):
            self.run_program(*self.arguments("class"))
            cells = [
                [row[name] for name in ("id", "score", "writeup", "Größe")]
                for row in self.rows(delimiter=";")
            ]
            self.assertEqual(
                cells,
                [["8", "90", "3", ""], ["", "70", "", ""], ["7", "45", "9,5", "a;\nb"], ["3", "60", "", ""]],
            )

    def test_a_typed_mark_counts_in_the_score(self):
        self.write("grades.csv", self.read("grades.csv").replace("bob,60,0,60", "bob,60,15,60"))
        self.assertEqual(self.grade("class")["bob"]["score"], "75")
        self.assertIn("bob: b stays '15', as typed; the grader gives '0'", self.done.stderr)
        self.assertRegex(self.done.stdout, "bob +60 +15 +75")
        feedback = self.read("task-grades/bob/feedback.txt")
        self.assertRegex(feedback, "(?s)^bob: 75 of 90\n.*\nb: 15 of 30\n  A grader set this mark")
        results = json.loads(self.read("task-grades/bob/results.json"))
        self.assertEqual([results["score"], *(test["score"] for test in results["tests"])], [75, 60, 15])

    def test_a_typed_mark_outlasts_a_run_that_agrees_with_it(self):
        self.write("grades.csv", self.read("grades.csv").replace("bob,60,0,60", "bob,60,30,60"))
        for script in HALF, RIGHT, HALF:
            self.put({"class/bob_8_2_a.tar.gz": packed(script)})
            self.assertEqual(self.grade("class")["bob"]["score"], "90")
        self.write("grades.csv", self.read("grades.csv").replace("bob,60,30,90", "bob,60,,90"))
        self.assertEqual(self.grade("class")["bob"]["score"], "60")

    def test_an_earlier_mark_of_ours_can_be_typed_again(self):
        self.write("grades.csv", self.read("grades.csv").replace("bob,60,0,60", "bob,60,15,60"))
        self.put({"class/bob_8_2_a.tar.gz": packed()})
        self.grade("class")
        self.write("grades.csv", self.read("grades.csv").replace("bob,60,15,", "bob,60,0,"))
        self.assertEqual(self.grade("class")["bob"]["score"], "60")

    def test_a_mistyped_mark_is_pointed_out(self):
        typed = self.read("grades.csv").replace("bob,60,0,", "bob,60,300,").replace("ann,60,", "ann,6o,")
        self.write("grades.csv", typed)
        self.grade("class")
        self.assertIn("bob: warning: '300' in b is not a number from 0 to 30", self.done.stderr)
        self.assertIn("ann: warning: '6o' in a is not a number from 0 to 60", self.done.stderr)

    def test_marks_of_other_inputs_are_pointed_out_and_count_again_later(self):
        self.write("grades.csv", self.read("grades.csv").replace("bob,60,0,60", "bob,60,15,60"))
        cases = self.read("task/reference/course-cases.tsv")
        self.write("task/reference/course-cases.tsv", cases.replace("\nb\t", "\nc\t"))
        self.assertEqual(self.grade("class")["bob"]["score"], "60")
        self.assertIn("the columns b do not count", self.done.stderr)
        self.write("task/reference/course-cases.tsv", cases)
        self.assertEqual(self.grade("class")["bob"]["score"], "75")

    def test_canvas_without_the_gradebook_says_what_it_lacks(self):
        done = self.run_program(*[word.replace("--csv", "--canvas") for word in self.arguments("class")])
        self.assertIn("grades.csv has no write-ups", done.stderr)

    def test_what_cannot_be_merged_is_set_aside(self):
        self.write("grades.csv", "PK shopping list")
        self.assertEqual(list(self.grade("class")), ["ann", "bob"])
        self.assertIn("It is kept as grades.1.csv", self.done.stderr)
        self.assertEqual(self.read("grades.1.csv"), "PK shopping list")

        edited = self.read("grades.csv").replace("60,0,60,", "60,0,61,4")
        self.write("grades.csv", edited)
        bob = self.grade("class", "--out", "elsewhere")["bob"]
        self.assertEqual((bob["score"], bob["writeup"], self.read("grades.2.csv")), ("60", "4", edited))

    def test_edited_feedback_and_autograders_are_kept(self):
        self.write("task-grades/bob/feedback.txt", "Come and see me.")
        self.grade("class")
        self.assertEqual(self.read("task-grades/bob/feedback.txt"), "Come and see me.")
        self.grade("class", "--again")
        self.assertEqual(self.read("task-grades/bob/feedback.1.txt"), "Come and see me.")
        self.write("task-autograder.zip", "edited")
        self.write("task/reference/cases.tsv", "")
        done = self.run_program("autograder", "task", program=SCRIPTS / "cuda-labs", status=1)
        self.assertIn("no case with points", done.stderr)
        self.write("task/reference/cases.tsv", "a\t90\t1\ta.csv\n")
        self.write("task/reference/a.csv", "1.000\n")
        for _ in range(2):
            self.run_program("autograder", "task", program=SCRIPTS / "cuda-labs")
        kept = sorted(path.name for path in self.dir.rglob("*.[0-9].*"))
        self.assertEqual(kept, ["feedback.1.txt", "task-autograder.1.zip"])

    def test_results_of_the_first_release_open_and_are_graded_anew(self):
        """Commit 04c7475 wrote them, and gave ann 90 and bob 60."""
        saved = SCRIPTS / "tests" / "first-release"
        shutil.rmtree(self.dir / "task-grades")
        shutil.copytree(saved / "results", self.dir / "task-grades")
        self.assertEqual(Grade.load(self.dir / "task-grades/bob/grade.json").score, 60)
        self.write("task-grades/bob/feedback.txt", "Come and see me.")
        for name, edited in ("ann", 1), ("bob", 3):
            os.utime(self.dir / f"task-grades/{name}/feedback.txt", (edited, edited))
            os.utime(self.dir / f"task-grades/{name}/grade.json", (2, 2))
        typed = (saved / "grades.csv").read_text().replace("90,,", "90,9,").replace("0,60,,", "0,5,,")
        self.write("grades.csv", typed)
        self.put({"class/ann_7_1_a.tar.gz": packed(HALF)})
        self.grade("class")
        self.assertIn("[2/2] bob: 60 of 90", self.done.stderr)
        self.assertEqual(
            [",".join(list(row.values())[:7]) for row in self.rows()],
            [
                "ann,60,0,60,9,b: wrong output,7",
                "bob,60,0,5,,b: wrong output,8",
            ],
        )
        self.assertEqual([path.parent.name for path in self.dir.rglob("*.1.*")], ["bob"])

    def test_results_of_the_second_release_open_with_their_typed_marks(self):
        """Commit 018ae57 wrote them. Łukasz's b, dee's score, the write-ups and cy's help.txt were typed."""
        saved = SCRIPTS / "tests" / "second-release"
        for folder in "task-grades", "class":
            shutil.rmtree(self.dir / folder)
        shutil.copytree(saved / "results", self.dir / "task-grades")
        shutil.copy(saved / "grades.csv", self.dir)
        self.assertEqual(Grade.load(self.dir / "task-grades/dee/grade.json").score, 60)
        self.put({"class/cy.tar.gz": tarred(ODD), "class/ann.tar.gz": packed(HALF)})
        self.put({"class/Łukasz.tar.gz": packed(HALF), "class/dee.tar.gz": packed(HALF)})
        for _ in range(2):
            self.assertEqual(len(self.grade("class", "--canvas", "canvas.csv")), 4)
            totals = [line.replace(",,,,", "") for line in self.read("canvas.csv").splitlines()[1:]]
            self.assertEqual(totals, ["ann,69", "cy,100", "dee,45", "Łukasz,83.5"])
            shutil.copy(saved / "grades.csv", self.dir)  # it was still open in a spreadsheet
        self.assertEqual(list(self.dir.rglob("*.1.*")), [])
        self.assertIn("ann: 90 of 90", self.read("task-grades/ann/earlier/1/feedback.txt"))

    def test_help_for_one_student_is_used_from_then_on(self):
        self.put({"class/bob_8_2_a.tar.gz": tarred(ODD)})
        help = "# as he says\nbuild: install copy.cu run\narguments: 'a b' {out} {1}\nstdin: please\n"
        self.write("task-grades/bob/help.txt", help)
        for options in [], ["--again"]:
            self.assert_grades(self.grade("class", *options), {"ann": ("90",), "bob": ("90", "help.txt")})
        self.write("task-grades/bob/help.txt", "make it\n")
        self.grade("class", status=1)
        self.assertIn("help.txt:1: a line must start with", self.done.stderr)

"""Whose files are whose in a class's download. Canvas's names follow its content_zipper.rb."""

import contextlib
import io

from cuda_labs.course.classes import find_submissions
from cuda_labs.errors import Failure
from programs import ProgramTest
from test_grade import handin, zipped


class Names(ProgramTest):
    def find(self, names, each_is="", data=None):
        (self.dir / "class.zip").write_bytes(data or zipped(dict.fromkeys(names, "")))
        with contextlib.redirect_stderr(io.StringIO()):
            return find_submissions([self.dir / "class.zip"], ["copy.cu"], each_is=each_is)

    def test_each_of_canvass_names_gets_its_row_and_its_id(self):
        for download in (
            {
                "team_1_101_9001_life.tar.gz": ("team_1", "101"),
                "lab_1_102_9002_life.tar.gz": ("lab_1", "102"),
            },
            {"team_1_101_9001_a.zip": ("team_1", "101"), "team_2_LATE_102_9002_a.zip": ("team_2", "102")},
            {"leeann_101_9001_a.zip": ("leeann", "101"), "kimbo_102_9001_a.zip": ("kimbo", "102")},
            {"ze\u0301_101_9001_a.zip": ("ze\u0301", "101"), "शर्मा_102_9002_a.zip": ("शर्मा", "102")},
            {"ann_101_9001_416_a.zip": ("ann", "101"), "bob_102_9002_416_a.zip": ("bob", "102")},
            {"ann_101_9001_117123456_a.zip": ("ann", "101"), "bob_102_9002_a.zip": ("bob", "102")},
            {"cs_416_5001_90001_a.zip": ("cs_416", "5001"), "bob_5002_90002_a.zip": ("bob", "5002")},
            {"team_1_101_text.html": ("team_1", "101"), "bob_102_9002_a.zip": ("bob", "102")},
            {"anon_x7Yz2_9001_a.zip": ("anon_x7Yz2", ""), "LATE_anon_12345_9002_a.zip": ("anon_12345", "")},
        ):
            with self.subTest(download):
                found = self.find(download)
                self.assertEqual({one.files[0][0]: (one.name, one.id) for one in found}, download)
                self.assertEqual([one.doubts for one in found], [(), ()])

    def test_an_id_that_nothing_settles_goes_to_review(self):
        (found,) = self.find(["cs_416_5001_90001_a.zip"])
        self.assertIn("if its id is 5001", found.doubts[0])

    def test_one_students_files_are_not_taken_for_canvass(self):
        for names in (
            ["matmul_1024_16_tiled.cu", "matmul_512_16_tiled.cu"],
            ["naive_1024_16_mm.cu", "tiled_1024_32_mm.cu"],
        ):
            self.assertEqual([one.name for one in self.find(names)], ["class"])

    def test_brightspaces_dates_in_another_language_go_to_review(self):
        dates = [
            "41-7 - Ann - 9 okt. 2024 9.26",
            "41-7 - Ann - 10 okt. 2024 8.00",
            "42-7 - Bo - 9 okt. 2024 9.26",
        ]
        ann, bo = self.find([f"{date}/a.zip" for date in dates])
        self.assertIn("cannot read the dates", ann.doubts[0])
        self.assertEqual(bo.doubts, ())

    def test_of_brightspaces_files_of_one_name_the_latest_counts(self):
        new, old = "41-7 - Ann - Oct 10, 2024 800 AM/", "41-7 - Ann - Oct 9, 2024 800 AM/"
        (ann,) = self.find([new + "a.cu", new + "a.h", old + "a.cu", old + "a.h", old + "Makefile"])
        self.assertEqual(
            (set(dict(ann.files)), ann.doubts), ({new + "a.cu", new + "a.h", old + "Makefile"}, ())
        )
        (ann,) = self.find([new + "a.cu", old + "a.cu", old + "b.cu"])
        self.assertEqual(ann.doubts, ("only an earlier upload has b.cu",))

    def test_a_class_of_one_is_not_split_into_its_files(self):
        for names, expected in (
            (handin(folder="ann/"), ["ann"]),
            (handin(folder="class/ann/hw/"), ["ann"]),
            (["ann/main.cu", "ann/kernel.cu"], ["ann"]),
            (["ann/Makefile", "ann/src/a.cu", "ann/old/a.cu"], ["ann"]),
            (["class/ann.cu", "class/bob.cu"], ["ann", "bob"]),
            (["all/ann/a.cu", "all/bob.zip"], ["ann", "bob"]),
        ):
            self.assertEqual([one.name for one in self.find(names, "class")], expected)

    def test_a_class_that_cannot_be_read_or_is_empty_stops_the_run(self):
        with self.assertRaisesRegex(Failure, "cannot read .*class.zip"):
            self.find([], "class", zipped({"ann/a.cu": "x" * 99})[:80])
        with self.assertRaisesRegex(Failure, "holds no hand-in"):
            self.find(["essay.pdf"], "class")

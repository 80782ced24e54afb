"""scripts/grade on a made-up assignment whose programs are shell scripts, so that nothing is compiled.

The assignment is to copy a table. test_grade_handins.py has the real ones.
"""

import csv
import io
import json
import os
import resource
import tarfile
import zipfile

from cuda_labs.assignment import SCRIPTS
from programs import ProgramTest, slow

RIGHT = 'cat "$1" > "$4"; echo TIME: 0'
HALF = f'{RIGHT}; [ "$1" = a.csv ] || echo 9 > "$4"'
MAKEFILE = "copy: copy.cu\n\tcp copy.cu copy && chmod +x copy\n"
GRADING = {
    "compare": {"kind": "grid", "tolerance": 0.001},
    "grids": [[4, 3], [1, 1]],
    "forms": [{"arguments": "{1} {grid} {out}"}, {"arguments": "{1} {out}"}],
    "prints": "TIME:",
    "watch": False,
}


def handin(script=RIGHT, folder=""):
    return {
        f"{folder}copy.cu": f"#!/bin/sh\n{script}\n",
        f"{folder}Makefile": MAKEFILE,
        f"{folder}A-report.pdf": "",
    }


def tarred(files):
    """A TarInfo among the values is added as it is."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tar:
        for name, content in files.items():
            member = content if isinstance(content, tarfile.TarInfo) else tarfile.TarInfo()
            body = b"" if member is content else content.encode()
            member.name, member.size, member.mode = name, len(body), 0o755
            tar.addfile(member, io.BytesIO(body))
    return data.getvalue()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


class GradeTest(ProgramTest):
    program = SCRIPTS / "grade"

    def setUp(self):
        super().setUp()
        self.put(handin(folder="task/own/"))
        self.put(
            {
                "task/Makefile": "handin:\n\tmkdir -p $(BIN) && cp -r own $(BIN)/handin\n",
                "task/reference/course-cases.tsv": "a\t60\t{data}/a.csv\ta.csv\nb\t30\t{data}/b.csv\tb.csv\n",
                "course files/a.csv": "1.000,2.000\n3.000,4.000\n",
                "course files/more/b.csv": "5.000,6.000\n",
            }
        )
        self.settings(GRADING)

    def settings(self, grading):
        handin_rules = {"archive": "{name}.tar.gz", "files": ["copy.cu", "Makefile"]}
        rules = {"program": "copy", "handin": handin_rules, "report": {"file": "{name}-report.pdf"}}
        self.write("task/assignment.json", json.dumps({**rules, "grading": grading}))

    def put(self, files):
        for name, content in files.items():
            (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
            (self.dir / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def arguments(self, *words):
        return [
            "task",
            "--data",
            "course files",
            "--csv",
            "grades.csv",
            "--device",
            "cpu",
            "--jobs",
            "1",
            *words,
        ]

    def grade(self, *words, **options):
        self.done = self.run_program(*self.arguments(*words), **options)
        return self.gradebook() if not options.get("status") else None

    def gradebook(self):
        text = (self.dir / "grades.csv").read_text(encoding="utf-8-sig")
        return {row["submission"]: row for row in csv.DictReader(io.StringIO(text))}

    def assert_grades(self, book, expected):
        """`expected` has the score and some words of the notes, the review or the remarks, by name."""
        self.assertEqual(
            {name: row["score"] for name, row in book.items()}, {n: e[0] for n, e in expected.items()}
        )
        for name, (_, *said) in expected.items():
            for words in said:
                self.assertIn(words, "; ".join(book[name].values()))


class Scoring(GradeTest):
    def test_every_grid_must_pass_and_the_form_is_found(self):
        self.put(handin(f'{RIGHT}; [ "$2" != 1 ] || echo 0 > "$4"', "class/large-grids/"))
        self.put(handin('cat "$1" > "$2"; echo Runtime: 3 s', "class/no-grid/"))
        self.put(handin('sed s/.000/.001/ "$1" > "$4"', "class/near/"))
        self.put(handin('sed s/.000/.002/ "$1" > "$4"', "class/far/"))
        expected = {
            "large-grids": ("0", "must stride"),
            "no-grid": ("90", "striding not checked", "prints 'Runtime:', not 'TIME:'"),
            "near": ("90",),
            "far": ("0",),
        }
        self.assert_grades(self.grade("class"), expected)
        self.assert_grades(self.grade("class", "--exact"), {**expected, "near": ("0", "rounding")})

    def test_a_failing_control_stops_everything(self):
        self.put({**handin(HALF, "task/own/"), **handin(folder="good/")})
        self.grade("good", status=1)
        self.assertIn("our own hand-in fails here", self.done.stderr)
        self.assertFalse((self.dir / "grades.csv").exists() or (self.dir / "task-grades/good").exists())

    def test_a_machine_that_fails_later_gives_nobody_zero(self):
        breaking = f"[ ! -e '{self.dir}/broken' ] || exit 9; {RIGHT}"
        self.put({**handin(breaking, "task/own/"), **handin(f"touch '{self.dir}/broken'; exit 9", "good/")})
        self.grade("good", "--unconfined", status=1)
        self.assertFalse((self.dir / "task-grades/good").exists())

    @slow
    def test_code_that_needs_a_gpu_has_no_score(self):
        self.put({"gpu/copy.cu": "#include <mma.h>\n", "gpu/Makefile": "copy:\n\t$(CUDA) copy.cu -o copy\n"})
        book = self.grade("gpu")
        self.assert_grades(book, {"gpu": ("", "needs a real GPU", "mma.h")})
        self.assertEqual(book["gpu"]["a"], "")
        self.grade("gpu", "--results-json", "results.json", status=1)
        self.assertEqual(list(self.dir.rglob("results.json")), [])
        self.assertIn("There is no score for gpu,", self.done.stderr)
        self.write("grades.csv", self.read("grades.csv").replace("gpu,,,", "gpu,60,0,"))
        self.assertEqual(self.grade("gpu")["gpu"]["score"], "60")
        self.assertNotIn("no score", self.done.stderr)

    def test_a_starters_tools_are_dropped_without_a_note(self):
        link = tarfile.TarInfo()
        link.type, link.linkname = tarfile.SYMTYPE, "cuda-labs"
        self.put({"A.tar.gz": tarred({**handin(), "tools/starter.mk": "", "tools/scripts/show": link})})
        self.assertEqual(self.grade("A.tar.gz")["A"]["notes"], "")

    @slow
    def test_code_that_only_the_real_nvcc_accepts_has_no_score(self):
        self.put({"odd/copy.cu": "int i = unknown;\n", "odd/Makefile": "copy:\n\t$(CUDA) copy.cu -o copy\n"})
        for status, expected in (0, ("", "nvcc accepts it", "unknown")), (1, ("0", "does not build")):
            (self.dir / self.write("nvcc", f"#!/bin/sh\nexit {status}\n")).chmod(0o755)
            book = self.grade("odd", "--again", env={"NVCC": str(self.dir / "nvcc")})
            self.assert_grades(book, {"odd": expected})

    def test_a_stored_description_with_self_reports_names_the_upgrade(self):
        reports = {"checks": [{"name": "verify", "program": "copy"}], "passed": "PASSED", "failed": "FAILED"}
        self.put(handin(folder="good/"))
        self.settings(reports)
        self.grade("good", status=1)
        self.assertIn('Replace them by "solution" and "cases"', self.done.stderr)
        self.settings({**GRADING, **reports, "my own comment": ""})
        self.assert_grades(self.grade("good"), {"good": ("90",)})
        self.assertIn("are no longer read", self.done.stderr)

    def test_what_the_grader_cannot_tell_goes_to_review(self):
        classes = {
            "right": handin(),
            "wrong": handin(HALF),
            "other-order": handin('cat "$2" > "$1"'),
            "untidy-end": handin(f"{RIGHT}; exit 3"),
            "upside-down": handin('tac "$1" > "$4"'),
            "no-library": {**handin(), "Makefile": "copy:\n\tc++ -shared -x c++ /dev/null -labsent\n"},
            "twice": {**handin(folder="a/"), **handin(HALF, "b/")},
        }
        self.put(
            {f"class/{name}/{file}": text for name, files in classes.items() for file, text in files.items()}
        )
        book = self.grade("class")
        self.assertEqual(
            {name: (row["score"], row["review"]) for name, row in book.items()},
            {
                "right": ("90", ""),
                "wrong": ("60", ""),
                "other-order": ("0", "no way to run it was found"),
                "untidy-end": ("0", "its output is right, but it ended with exit status 3"),
                "upside-down": ("30", "it writes the right numbers, in another order or form"),
                "no-library": ("0", "it could not be built, which may not be the code's fault"),
                "twice": ("90", "it holds several programs"),
            },
        )

    def test_the_recipe_is_written_down_and_serves_as_help(self):
        self.put(handin('cat "$1" > "$2"', "short/"))
        self.grade("short")
        recipe = self.read("task-grades/short/recipe.txt")
        self.assertEqual(recipe, "build: make copy\narguments: {1} {out}\n")
        self.write("task-grades/short/help.txt", recipe)
        self.assert_grades(self.grade("short"), {"short": ("90", "help.txt")})

        self.put(handin('#define SIDE 1\ngrep -q "SIDE 2$" "$0" && cat "$1" > mine.csv', "short/"))
        self.write("task-grades/short/help.txt", "constants: SIDE=2\noutput: mine.csv\n")
        self.assert_grades(self.grade("short"), {"short": ("90",)})

    def test_a_provided_file_replaces_the_students_or_is_added(self):
        needs = {"Makefile": "copy:\n\tcat copy.cu part.h > copy && chmod +x copy\n"}
        self.put(
            {f"class/{name}/{file}": text for name in "ab" for file, text in (handin("") | needs).items()}
        )
        self.put({"class/a/part.h": "exit 1\n", "given/part.h": RIGHT})
        self.assert_grades(self.grade("class"), {"a": ("0",), "b": ("0",)})
        self.assert_grades(self.grade("class", "--provide", "given/part.h"), {"a": ("90",), "b": ("90",)})

    def test_the_makefile_is_fitted_to_the_machine(self):
        lines = "CC := /a/nvcc -V\nCUDA = /a/nvcc\nCUDA_ROOT = /absent\nGENCODE = absent\n" + MAKEFILE
        checks = '\ttest -f $(CUDA_ROOT)/include/cuda.h -a -z "$(GENCODE)"\n'
        checks += "\t$(CUDA) -V && $(CC) | grep nvcc-cpu\n"
        self.put({**handin(folder="far/"), "far/Makefile": lines + checks})
        (self.dir / "a b").mkdir()
        self.assert_grades(self.grade("far", env={"TMPDIR": str(self.dir / "a b")}), {"far": ("90",)})

    def test_opencv_root_has_the_starters_layout_and_no_cuda_runtime(self):
        self.settings({**GRADING, "opencv": True})
        headers = {
            "videoio.hpp": "",
            "opencv.hpp": '#include "opencv2/absent.hpp"\n#include "opencv2/videoio.hpp"\n',
        }
        self.put({f"env/include/opencv4/opencv2/{name}": text for name, text in headers.items()})
        self.put({"env/lib/libopencv_videoio.so": "", "env/lib/libcudart.so": "", **handin(folder="good/")})
        checks = '\ttest "`ls $(OPENCV_ROOT)/lib64 | xargs`" = "libopencv_absent.so libopencv_videoio.so"\n'
        checks += "\tc++ -shared -x c++ /dev/null -L$(OPENCV_ROOT)/lib64 -lopencv_absent -o /dev/null\n"
        checks += "\tcd $(OPENCV_ROOT)/include/opencv4 && cpp -M -I. opencv2/opencv.hpp | grep videoio\n"
        self.put({"good/Makefile": MAKEFILE + checks})
        self.dir.chmod(0o711)  # without bubblewrap, another user must reach this OpenCV
        self.assert_grades(self.grade("good", env={"OPENCV_ROOT": str(self.dir / "env")}), {"good": ("90",)})

    def test_confine_stands_before_each_build_and_run(self):
        self.put(handin(f'[ -d "$JAIL" ] && {RIGHT}', "good/"))
        self.put({"good/Makefile": MAKEFILE + '\ttest "$$JAIL" -ef ../..\n'})
        self.assert_grades(self.grade("good", "--confine", "env JAIL={dir}"), {"good": ("90",)})


class Submissions(GradeTest):
    def test_names_and_clutter_cost_nothing(self):
        files = {**handin(folder="x/y/"), "x/y/._copy.cu": "\0", "__MACOSX/Makefile": "", "x/y/copy.o": "old"}
        files["x/y/notes.pdf"] = files.pop("x/y/A-report.pdf")
        files["x/y/Makefile"] = MAKEFILE.replace("copy: ", "copy: driver.cpp ")
        self.put({"drift.zip": zipped({**files, "x/y/driver.cc": ""}), "zip.tar.gz": zipped(handin())})
        said = ("not named NAME.tar.gz", "shipped copy.o")
        self.assert_grades(self.grade("drift.zip", "zip.tar.gz"), {"drift": ("90", *said), "zip": ("90",)})

    def test_a_link_to_a_file_inside_is_kept(self):
        files = handin(folder="x/")
        files["x/real/copy.sh"] = files.pop("x/copy.cu")
        soft, hard = tarfile.TarInfo(), tarfile.TarInfo()
        soft.type, soft.linkname = tarfile.SYMTYPE, "real/copy.sh"
        hard.type, hard.linkname = tarfile.LNKTYPE, "x/real/copy.sh"
        self.put(
            {
                "soft.tar.gz": tarred({"x/copy.cu": soft, **files}),
                "hard.tar.gz": tarred({**files, "x/copy.cu": hard}),
            }
        )
        self.put(files)
        (self.dir / "x/copy.cu").symlink_to(self.dir / "x/real/copy.sh")
        book = self.grade("soft.tar.gz", "hard.tar.gz", "x")
        self.assert_grades(book, dict.fromkeys(("soft", "hard", "x"), ("90",)))
        self.assertEqual({row["notes"] for row in book.values()}, {""})

    def test_a_course_that_leaves_the_names_free_takes_any_report(self):
        self.settings({**GRADING, "archive_named": False})
        files = handin()
        files["mine.docx"] = files.pop("A-report.pdf")
        self.put({"any.zip": zipped(files)})
        self.assertEqual(self.grade("any.zip")["any"]["notes"], "")

    def test_a_program_has_a_large_stack(self):
        if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
            self.skipTest("this account's stack has a hard limit")
        self.put(handin(f'[ "$(ulimit -s)" = {256 * 1024} ] && {RIGHT}', "deep/"))
        self.assert_grades(self.grade("deep"), {"deep": ("90",)})

    def test_a_bad_one_costs_only_its_own_score(self):
        link = tarfile.TarInfo()
        link.type, link.linkname = tarfile.SYMTYPE, str(self.dir)
        outside = {
            "../" * 12 + f"{self.dir}/escaped": "",
            f"{self.dir}/escaped": "",
            "in": link,
            "in/escaped": "",
        }
        stale = {"output.csv": self.read("course files/a.csv"), "copy": f"#!/bin/sh\n{RIGHT}\n"}
        archives = {
            "no-build": {**handin(), "Makefile": "copy:\n\t@echo 'copy.cu(3): error: oops' >&2; false\n"},
            "no-link": {**handin(), "Makefile": "copy:\n\tc++ -shared -x c++ /dev/null -labsent\n"},
            "hang": handin("sleep 600"),
            "crash": handin(f"{RIGHT}; kill -SEGV $$"),
            "glutton": handin("head -c 200M /dev/zero | (tail; sleep 600)"),
            "chatter": handin("exec yes"),
            "stale": {**handin("true"), **stale},
            "pipe": handin('mkfifo "$4"'),
            "outside": {**outside, **handin()},
            "empty": {},
            "right": handin(),
        }
        self.put({f"class/{name}.tar.gz": tarred(files) for name, files in archives.items()})
        self.put(
            {
                "class/cut.tar.gz": tarred({"copy.cu": os.urandom(9000).hex()})[:5000],
                "class/essay.pdf": "%PDF",
            }
        )
        self.assert_grades(
            self.grade("class", "--timeout", "2", "--memory", "50", "--jobs", "2"),
            {
                "no-build": ("0", "does not build: copy.cu(3): error: oops"),
                "no-link": ("0", "cannot find -labsent"),
                "hang": ("0", "stopped after 2 s"),
                "crash": ("0", "crashed"),
                "chatter": ("0", "was stopped after"),
                "stale": ("0", "wrote no output file"),
                "pipe": ("0", "wrote no output file"),
                "outside": ("90", "left out, as a link or a path that leads outside"),
                "empty": ("0", "has no *.cu file"),
                "cut": ("0", "damaged"),
                "glutton": ("0", "more than 50 MiB of memory"),
                "right": ("90",),
            },
        )
        self.assertIn("belong to no hand-in: essay.pdf", self.done.stderr)
        self.assertFalse((self.dir / "escaped").exists())

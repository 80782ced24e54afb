"""Hand-ins that try to reach marker files, a variable and a port of the test's own.

Unconfined they reach every one, which shows that each try can succeed.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import uuid

from cuda_labs.assignment import ROOT, SCRIPTS
from cuda_labs.handin.toolchain import compile_program
from test_grade import RIGHT, GradeTest, handin


class Confined(GradeTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0o022))
        self.dir.chmod(0o755)  # or another user would be kept out without our help
        self.env = {"PATH": f"{self.dir}/stubs:{os.environ['PATH']}"}

    def script(self, name, text):
        self.put({name: f"#!/bin/sh\n{text}\n"})
        (self.dir / name).chmod(0o755)

    def refuse(self, *programs):
        for name in programs:
            self.script(f"stubs/{name}", "echo not permitted here >&2; exit 1")

    def reached(self, tries, *words, env=None):
        """The names of the commands that succeed, which a failing build and a failing run then print."""
        lines = "".join(
            f"({command}) >/dev/null 2>&1 && echo reached {name}\n" for name, command in tries.items()
        )
        tell = f"said=$(bash <<'END'\n{lines}END\n); echo error: $said. >&2; exit 1"
        self.put({**handin(tell, "class/run/"), **handin(tell, "class/build/")})
        self.put({"class/build/Makefile": "copy:\n\tsh copy.cu\n", **handin(folder="class/other/")})
        book = self.grade("class", "--again", *words, env={**self.env, **(env or {})})
        self.assertEqual(book["other"]["score"], "90")
        said = [
            re.search(r"(?m)^ *error: (.*)\.$", self.read(f"task-grades/{name}/feedback.txt"))[1]
            for name in ("build", "run")
        ]
        self.assertEqual(*said)
        return set(re.findall(r"reached (\w+)", said[0]))


class EitherWay:
    def test_nothing_outside_is_reached(self):
        server = socket.create_server(("127.0.0.1", 0), backlog=64)
        self.addCleanup(server.close)
        self.put({"home/marker": "", "task-grades/marker": "", "elsewhere/marker": ""})
        tries = {
            "solution": f"cat {ROOT}/game-of-life/game-of-life.cu",
            "assignment": f"cat {self.dir}/task/own/copy.cu",
            "data": f"cat '{self.dir}/course files/a.csv'",
            "classmate": f"cat {self.dir}/class/other/copy.cu",
            "results": f"cat {self.dir}/task-grades/marker",
            "home": f"cat {self.dir}/home/marker",
            "control": "cat $TMPDIR/../../control/*/copy.cu",
            "writing": f"echo x >> {self.dir}/elsewhere/marker",
            "compiler": "touch -c $(command -v nvcc)",
            "variable": 'test "$MARKER"',
            "network": f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}",
            "processes": f"test -d /proc/{os.getpid()}",
        }
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        env = {"MARKER": "x", "HOME": f"{self.dir}/home", "XDG_CACHE_HOME": cache}
        self.assertEqual(self.reached(tries, env=env), set())
        self.assertEqual(self.read("elsewhere/marker"), "")
        self.assertEqual(self.reached(tries, "--unconfined", env=env), set(tries))

    def test_limits_crashes_links_and_leftovers(self):
        mark = f"600.{uuid.uuid4().int % 10**9}"
        scripts = {
            "crash": "kill -SEGV $$",
            "status": "exit 139",
            "hang": f"setsid sleep {mark} & sleep {mark}",
            "glutton": "head -c 200M /dev/zero | (tail; sleep 600)",
            "leftover": f"setsid sleep {mark} & {RIGHT}",
            "link": f"""ln -s "{self.dir}/course files/$1" "$4\"""",
            "temporary": f'echo > "$TMPDIR/own" && echo > "$HOME/own" && {RIGHT}',
        }
        for name, script in scripts.items():
            self.put(handin(script, f"class/{name}/"))
        self.put({"marker": "", **handin(folder="class/built-link/")})
        self.put({"class/built-link/Makefile": f"copy:\n\tln -s {self.dir}/marker copy\n"})
        book = self.grade("class", "--timeout", "2", "--memory", "50", "--jobs", "2", env=self.env)
        self.assertEqual({name for name in book if book[name]["score"] == "90"}, {"leftover", "temporary"})
        for name, words in (
            ("crash", "crashed (Segmentation fault)"),
            ("status", "exit status 139"),
            ("hang", "stopped after 2 s"),
            ("glutton", "more than 50 MiB"),
            ("link", "no output"),
        ):
            self.assertIn(words, self.read(f"task-grades/{name}/feedback.txt"))
        self.assertNotIn(mark, subprocess.check_output(["ps", "-eo", "args"], text=True))


class WithBubblewrap(EitherWay, Confined):
    def setUp(self):
        super().setUp()
        if subprocess.run("bwrap --unshare-all --ro-bind / / --proc /proc true", shell=True).returncode:
            self.skipTest("bubblewrap is missing, or is not allowed here")

    def test_a_module_is_in_sight_but_not_what_else_lies_in_its_prefix(self):
        compiler = shutil.which(os.environ.get("CXX", "c++"))
        self.script("sw/gcc-9/bin/c++", f'exec {self.dir}/sw/gcc/libexec/real "$@"')
        self.script("sw/gcc-9/libexec/real", f'exec {compiler} "$@"')
        (self.dir / "sw/gcc").symlink_to("gcc-9")
        (self.dir / "task").rename(self.dir / "sw/gcc-9/libexec/task")
        (self.dir / "task").symlink_to("sw/gcc-9/libexec/task")
        (self.dir / "scratch").mkdir()
        (self.dir / "tmp").symlink_to(self.dir / "scratch")
        files = {
            "library": "sw/gcc/lib/marker",
            "searched": "sw/headers/marker",
            "named": "sw/extra/marker",
            "installation": "sw/gcc/lib/cuda-labs/marker",
            "assignment": "sw/gcc/libexec/task/own/marker",
            "unrelated": "sw/gcc/notes/marker",
        }
        self.put(dict.fromkeys(files.values(), ""))
        env = {
            "PATH": f"{self.dir}/sw/gcc/bin:{os.environ['PATH']}",
            "CPATH": f"{self.dir}/sw/headers:{self.dir}/task/own",
            "TMPDIR": f"{self.dir}/tmp",
            "CUDA_LABS_TOOLCHAIN": f"{self.dir}/sw/extra",
        }
        tries = {name: f"cat {self.dir}/{path}" for name, path in files.items()}
        self.assertEqual(self.reached(tries, env=env), {"library", "searched", "named"})

    def test_a_tool_that_is_out_of_sight_stops_the_grading(self):
        self.script("stubs/cmake", f"cat {self.dir}/licence/key")
        self.put({"licence/key": "", **handin(folder="good/")})
        self.grade("good", env=self.env, status=1)
        self.assertRegex(self.done.stderr, r"(?s)cannot run cmake.*licence/key.*CUDA_LABS_TOOLCHAIN")
        named = {**self.env, "CUDA_LABS_TOOLCHAIN": f"{self.dir}/licence"}
        self.assert_grades(self.grade("good", env=named), {"good": ("90",)})

    def test_in_a_slurm_job(self):
        with_slurm = ROOT / "common" / "testing" / "with-slurm"
        check = subprocess.run([with_slurm, "--check"], capture_output=True, text=True)
        if check.returncode:
            self.skipTest(check.stdout.strip())
        self.put(handin(f'[ ! -e {self.dir}/task -a -z "$SLURM_JOB_ID" ] && {RIGHT}', "good/"))
        submit = ["sbatch", "--wait", "--array=1", SCRIPTS / "grade-array.sh", *self.arguments("good")]
        self.run_program(*submit, program=with_slurm)
        self.assert_grades(self.gradebook(), {"good": ("90",)})


class AsAnotherUser(EitherWay, Confined):
    def setUp(self):
        super().setUp()
        if os.geteuid() != 0 or subprocess.run("unshare --mount --net true", shell=True).returncode:
            self.skipTest("it needs root, with the right to make namespaces")
        self.refuse("bwrap")
        # Only root may be able to reach a compiler from conda.
        (self.dir / "stubs/python3").symlink_to(sys.executable)
        self.env = {"PATH": f"{self.dir}/stubs:/usr/bin:/bin", "CXX": None, "NVCC": "none"}

    def test_a_closed_directory_on_a_search_path_stops_nothing(self):
        self.put({**handin(folder="good/"), "closed/include/unused.h": ""})
        (self.dir / "closed").chmod(0o700)
        book = self.grade("good", env={**self.env, "CPATH": f"{self.dir}/closed/include"})
        self.assert_grades(book, {"good": ("90",)})

    def test_without_namespaces_open_places_must_be_closed_first(self):
        self.refuse("unshare")
        self.put(handin(folder="good/"))
        self.grade("good", env=self.env, status=1)
        self.assertRegex(self.done.stderr, rf"chmod o= .*{self.dir}/good {self.dir}/task ")

    def test_without_namespaces_the_first_process_refuses_the_network(self):
        server = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(server.close)
        first = self.dir / "first"
        compile_program(SCRIPTS / "cuda_labs" / "handin" / "first_process.cpp", first)
        connect = ["signalled", "bash", "-c", f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"]
        self.run_program(*connect, program=first)
        self.assertIn(
            "Permission denied", self.run_program("--offline", *connect, program=first, status=1).stderr
        )
        local = "import socket; socket.socket(socket.AF_UNIX)"
        self.run_program("--offline", "signalled", sys.executable, "-c", local, program=first)


class WithNeither(Confined):
    def test_it_stops_and_names_the_way_out(self):
        self.refuse("bwrap", "setpriv")
        self.put(handin(folder="good/"))
        self.grade("good", env=self.env, status=1)
        self.assertRegex(self.done.stderr, r"(?s)cannot confine.*not permitted here.*--unconfined")
        self.assertFalse((self.dir / "task-grades/good").exists())
        self.assert_grades(self.grade("good", "--unconfined", env=self.env), {"good": ("90",)})

    def test_a_machine_at_fault_judges_nobody(self):
        self.put(handin(folder="good/"))
        for words in [], ["--unconfined"]:
            self.grade("good", *words, env={"CXX": "absent++"}, status=1)
            self.assertIn("no C++ compiler", self.done.stderr)
        self.refuse("make")
        self.grade("good", "--unconfined", env=self.env, status=1)
        self.assertIn("this machine cannot build", self.done.stderr)

"""The make rules, on a project of a few lines. .ci/check-release tries the real one."""

import os
import re
import shutil
import subprocess
from collections import Counter

from programs import ROOT, ProgramTest, slow

BORROWED = "Makefile VERSION common/Makefile common/make executor/compile scripts/setup scripts/where"
BORROWED += " scripts/cuda_labs/manifest.txt"
SOURCES = {
    "executor/include/cuda_runtime.h": "",
    "executor/runtime/runtime.cpp": "#include <cuda_runtime.h>\n",
    "common/base/shared.cpp": "int shared() { return 0; }\n",
    "common/testing/which_gpu.cpp": "int main() {}\n",
    "one/Makefile": "PROGRAM := one\nALIASES := first\ninclude ../common/make/assignment.mk\n",
    "one/assignment.json": "{}\n",
    "one/one.h": "int kernel();\n",
    "one/one.cu": '#include "one.h"\nint kernel() { return 0; }  // stands for a __global__\n',
    "one/driver.cpp": "int kernel();\nint shared();\nint main() { return kernel() + shared(); }\n",
    "one/handin/main.cpp": "",
}
CPU_SIDE = {"precompiled.h.gch", "shared.o", "runtime.o", "driver.o", "one.cpu.o", "one.cpu"}
GPU_SIDE = {"one.gpu.o", "one"}

# Both note their command line, and leave the work to the real compiler.
CXX = """#!/bin/bash
[[ $1 == -dumpfullversion ]] && echo "${CXX_VERSION:-12.2.0}" && exit
[[ $1 == -print-file-name=* ]] && echo "${LIBSTDCXX:-}" && exit
echo "cxx $*" >> "$CALLS"
[[ $* != *"-c ../common/base/"* ]] || sleep "${SLOWLY:-0}"
exec "$REAL_CXX" "$@"
"""
NVCC = """#!/bin/bash
[[ $1 == --list-gpu-code ]] && printf 'sm_%s\\n' 50 60 70 75 80 86 && exit
[[ $* == *too-new* ]] && echo "unsupported GNU version! gcc versions later than 10" >&2 && exit 1
echo "$0 $*" >> "$CALLS"
kept=()
while (($#)); do
    case $1 in
        -ccbin | -gencode | -include | -Xcompiler | -x | -Werror) shift ;;
        -lineinfo | --no-device-link | -Wno-deprecated-gpu-targets) ;;
        *.cu | /dev/null) kept+=(-x c++ "$1") ;;
        *) kept+=("$1") ;;
    esac
    shift
done
exec "$REAL_CXX" "${kept[@]}"
"""


class SmallProject(ProgramTest):
    program = shutil.which("make")

    def setUp(self):
        super().setUp()
        self.top = self.dir / "a checkout"
        for name, text in SOURCES.items():
            self.put(self.top / name, text)
        subprocess.run(["cp", "-R", "--parents", *BORROWED.split(), self.top], cwd=ROOT, check=True)
        self.put(self.top / "common/make/precompiled.h", "")
        self.cxx = self.put(self.dir / "bin/cxx", CXX)
        self.nvcc = self.put(self.dir / "bin/nvcc", NVCC)

    def put(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)
        return path

    def make(self, *words, at="one", status=0, **variables):
        """Sets `calls` to the compilers' command lines, by the name of the file that each wrote."""
        log = self.put(self.dir / "calls", "")
        environment = {
            **dict.fromkeys(os.environ),
            "PATH": f"{self.dir}/bin:{os.environ['PATH']}",
            "REAL_CXX": shutil.which(os.environ.get("CXX", "g++").split()[-1]),
            "HOME": str(self.dir),
            "CXX": str(self.cxx),
            "CALLS": str(log),
            **variables,
        }
        done = self.run_program("-C", self.top / at, *words, status=status, env=environment)
        self.log = [line for line in log.read_text().splitlines() if " -o " in line and " -E " not in line]
        self.calls = {line.split("/")[-1]: line for line in self.log}
        return done

    def built(self, *words, **options):
        self.make(*words, **options)
        return set(self.calls)

    def add_assignment(self, name, first_lines=""):
        shutil.copytree(self.top / "one", self.top / name)
        (self.top / name / "one.cu").rename(self.top / name / f"{name}.cu")
        rules = f"{first_lines}PROGRAM := {name}\ninclude ../common/make/assignment.mk\n"
        self.put(self.top / name / "Makefile", rules)


@slow
class Rebuilding(SmallProject):
    def test_a_change_rebuilds_what_depends_on_it_and_no_more(self):
        self.assertEqual(self.built(), CPU_SIDE | GPU_SIDE)
        self.assertEqual(self.built(), set())
        (self.top / "one/one.h").touch()
        self.assertEqual(self.built(), {"one.cpu.o", "one.cpu"} | GPU_SIDE)
        words = []
        for word, expected in (
            ("ARCH=80", GPU_SIDE),
            ("NVCCFLAGS=-DA", GPU_SIDE),
            ("CXXFLAGS=-DA", CPU_SIDE | {"one"}),
            ("CPPFLAGS=-DB", CPU_SIDE | GPU_SIDE),
            ("FLAGS=-DC", (CPU_SIDE | GPU_SIDE) - {"precompiled.h.gch", "shared.o", "runtime.o"}),
            ("LDFLAGS=-Wl,-O1", {"one.cpu", "one"}),
        ):
            words.append(word)
            self.assertEqual(self.built(*words), expected, word)
        self.assertEqual(self.built(*words), set())

    def test_another_version_of_a_compiler_under_the_same_name_rebuilds(self):
        self.make("NVCC=nvcc")
        path = f"{self.put(self.dir / 'module/nvcc', NVCC).parent}:{os.environ['PATH']}"
        self.assertEqual(self.built("NVCC=nvcc", PATH=path), GPU_SIDE)
        self.assertEqual(self.built("NVCC=nvcc", PATH=path, CXX_VERSION="13.1.0"), CPU_SIDE | {"one"})

    def test_the_program_follows_when_nvcc_comes_and_goes(self):
        self.assertIn("No nvcc", self.make("NVCC=none").stdout)
        self.assertEqual(set(self.calls), CPU_SIDE)
        self.assertGreaterEqual(self.built(), GPU_SIDE)
        self.make("NVCC=none")
        self.assertEqual((self.top / "one/one").read_bytes(), (self.top / "one/one.cpu").read_bytes())

    def demo(self, capability, **variables):
        self.put(self.top / "scripts/run-cases", "#!/bin/sh\n")
        self.put(self.dir / "bin/nvidia-smi", f"#!/bin/sh\necho {capability}\n")
        return self.built("demo", **variables)

    def test_the_demo_builds_only_what_it_runs_and_keeps_a_plain_build(self):
        self.assertEqual(self.demo("8.6", CUDA_VISIBLE_DEVICES=""), CPU_SIDE)
        self.put(self.top / "one/one.h", "int kernel(), other();\n")
        self.assertEqual(self.demo("8.6"), GPU_SIDE)
        self.assertEqual(re.findall(r"code=sm_(\d+)", self.calls["one.gpu.o"]), ["80"])
        self.assertFalse((self.top / "one/one.cpu").exists())
        self.assertEqual(self.built(), GPU_SIDE | {"one.cpu.o", "one.cpu"})
        self.assertEqual(re.findall(r"code=sm_(\d+)", self.calls["one.gpu.o"]), ["60", "75", "80"])
        self.assertEqual(self.demo("8.6") | self.demo("8.6", CUDA_LABS_DEVICE="cpu"), set())

    def test_in_parallel_each_file_is_built_once_and_after_cleaning(self):
        for name in "two", "three":
            self.add_assignment(name)
        self.make("-j8", "clean", "all", at=".")
        self.assertEqual(set(Counter(line.split()[-1] for line in self.log).values()), {1})
        self.make("-j8", "clean", "all")
        for name in "one", "two", "three":
            self.run_program(program=self.top / name / name)

    def test_one_goal_takes_the_granted_cores_and_two_take_turns(self):
        self.add_assignment("two", "flags:\n\t@echo $(MAKEFLAGS)\n")
        for words, variables, expected in (
            ([], {}, [min(len(os.sched_getaffinity(0)), 16)]),
            ([], {"SLURM_CPUS_PER_TASK": "1"}, [1]),
            (["JOBS=3"], {}, [3]),
            (["missing"], {}, []),
        ):
            flags = self.make("flags", *words, at="two", **variables).stdout
            self.assertEqual(list(map(int, re.findall(r"-j(\d+)", flags))), expected)

    def test_two_targets_of_one_directory_build_each_file_once(self):
        self.put(self.top / "one/bench/bench.cpp", "int main() {}\n")
        self.put(self.top / "common/testing/unit_main.cpp", "")
        self.make("-j8", "one/test-programs", "one/bench-programs", at=".", SLOWLY="2")
        self.assertEqual(set(Counter(line.split()[-1] for line in self.log).values()), {1})

    def test_bench_prints_its_table_and_nothing_of_the_build(self):
        self.put(self.top / "one/bench/bench.cpp", '#include <cstdio>\nint main() { puts("| row |"); }\n')
        for at in ".", "one":
            (self.top / "one/one.cu").touch()
            self.assertEqual(self.make("--no-print-directory", "bench", at=at).stdout, "| row |\n")


class Toolchain(SmallProject):
    def codes(self, *words):
        """Each is the PTX version and what is made of it."""
        self.make(*words)
        return " ".join(map(":".join, re.findall(r"compute_(\w+),code=(\w+)", self.calls["one.gpu.o"])))

    def test_architectures_are_those_wanted_that_nvcc_offers(self):
        self.assertEqual(self.codes(), "60:sm_60 60:compute_60 75:sm_75 75:sm_80 75:compute_75")
        self.assertEqual(self.codes("ARCH=8.6"), "86:sm_86 86:compute_86")
        self.assertIn("it offers 50 60 70 75 80 86", self.make("ARCH=90", status=2).stderr)

    def test_cards_share_ptx_only_where_the_source_cannot_tell_them_apart(self):
        self.put(self.top / "one/one.h", '#include "common/base/card.h"\n')
        for text, versions in (
            ("#ifdef __CUDA_ARCH__", "70 70 70 70"),
            ("#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800", "70 70 80 80"),
            ("#if __CUDA_ARCH__ < 720", "70 75 75 75"),
            ("#if __CUDA_ARCH__ == 800", "70 75 80 86"),
            ("#if 0  // ptxVersion >= 86", "70 70 70 86"),
            ("#if 0\n#include <cuda_fp16.h>", "70 75 80 86"),
        ):
            self.put(self.top / "common/base/card.h", f"{text}\n#endif\n")
            found = re.findall(r"(\d+):sm_", self.codes("ARCH=8.6,sm_70,75,80"))
            self.assertEqual(found, versions.split(), text)

    def test_a_file_without_kernels_is_not_compiled_for_any_card(self):
        self.put(self.top / "one/one.cu", "int kernel() { return 0; }\n")
        self.assertEqual(self.codes(), "")

    def test_nvcc_comes_from_nvcc_then_cuda_home_then_the_path(self):
        named, home, conda = (
            self.put(self.dir / name, NVCC) for name in ("named", "home/bin/nvcc", "env/bin/nvcc")
        )
        both = {"CUDA_HOME": f"{self.dir}/home", "CONDA_PREFIX": f"{self.dir}/env"}
        for variables, expected in (
            ({}, self.nvcc),
            ({"CUDA_HOME": f"{self.dir}/home"}, home),
            ({"CUDA_HOME": f"{self.dir}/home", "NVCC": str(named)}, named),
            (both, home),
            ({**both, "CPPFLAGS": f"-I{self.dir}/env/targets/x86_64-linux/include"}, conda),
        ):
            self.make(**variables)
            self.assertEqual({self.calls[name].split()[0] for name in GPU_SIDE}, {str(expected)})
            self.assertIn(f"-ccbin {self.cxx} ", self.calls["one.gpu.o"])
        self.assertIn("has no bin/nvcc", self.make(f"CUDA_HOME={self.dir}/absent", status=2).stderr)

    def test_a_compiler_that_will_not_do_gets_the_cure(self):
        refusal = self.make(f"CXX={self.put(self.dir / 'too-new', CXX)}", status=2).stderr
        self.assertRegex(refusal, r"(?s)unsupported GNU version.*make CXX=g\+\+-10\).*NVCC=none")
        self.assertRegex(self.make(status=2, CXX_VERSION="8.5.0").stderr, r"(?s)8\.5\.0.*module load gcc")
        self.assertRegex(self.make("CXX=absent", status=2).stderr, r"(?s)does not run.*module load gcc")

    def test_a_toolkits_headers_do_not_hide_the_executors(self):
        header = self.put(self.dir / "toolkit/cuda_runtime.h", "#error the real one\n")
        self.assertEqual(self.built("NVCC=none", CPPFLAGS=f"-I{header.parent}"), CPU_SIDE)

    def test_a_modules_libstdcxx_is_found_at_run_time(self):
        self.make(LIBSTDCXX=str(self.put(self.dir / "gcc/lib64/libstdc++.so.6", "")))
        for name in "one", "one.cpu":
            self.assertIn(f"{self.dir.resolve()}/gcc/lib64".encode(), (self.top / "one" / name).read_bytes())


class Advice(SmallProject):
    def test_every_goal_names_a_missing_library_before_it_compiles(self):
        self.add_assignment("two", "MISSING += opencv\nWHY_MISSING := It isn't here.\n")
        for goal in "all", "test", "sanitize", "bench":
            said = self.make("-k", goal, at="two", status=2).stderr
            self.assertRegex(said, r"(?s)^It isn't here\.\nOpenCV is missing.*module load opencv")
            self.assertEqual(self.log, [])

    def test_the_top_does_not_ignore_src(self):
        self.assertIn("SRC is for an assignment", self.make("SRC=mine", at=".", status=2).stderr)

    def test_help_shows_the_line_beside_a_target(self):
        self.add_assignment("two", "## dance: turns twice: left, then right\ndance:\n")
        self.assertRegex(self.make("help", at="two").stdout, r"make dance +turns twice: left, then right\n")
        self.assertEqual(self.log, [])

    def test_help_names_only_targets_that_exist(self):
        for directory in ROOT, *(path.parent for path in ROOT.glob("*/assignment.json")):
            done = self.run_program("-C", directory, "--print-data-base", "help", env={"MAKEFLAGS": None})
            named = re.findall(r"(?m)^  make (\S+)", done.stdout)
            self.assertGreaterEqual(set(named), {"demo", "test", "clean"})
            for target in named:
                self.assertIn(f"\n{target}:", done.stdout)


@slow
class Installing(SmallProject):
    def setUp(self):
        super().setUp()
        self.prefix = self.dir / "a prefix"

    def do(self, goal, *words, status=0):
        return self.make(goal, f"PREFIX={self.prefix}", *words, at=".", status=status)

    def present(self):
        paths = (path for path in self.prefix.rglob("*") if path.is_symlink() or path.is_file())
        return {str(path.relative_to(self.prefix)) for path in paths}

    def test_uninstall_takes_what_was_installed_and_nothing_else(self):
        self.add_assignment("two")
        self.do("install")
        self.do("install", "ASSIGNMENTS=one")
        self.assertEqual([name for name in self.present() if "two" in name], [])
        self.run_program(program=self.prefix / "bin/first")
        (self.prefix / "bin/one").unlink()
        theirs = {"bin/one", "bin/other", "lib/cuda-labs/one/notes", "share/modulefiles/cuda-labs/.version"}
        for name in theirs:
            self.put(self.prefix / name, "theirs")
        self.do("uninstall")
        self.assertEqual(self.present(), theirs)
        self.assertIn("is not installed in", self.do("uninstall", status=2).stderr)

    def test_it_follows_the_umask_and_leaves_out_planted_handins(self):
        self.put(self.top / "one/grading/judge.py", "")
        self.put(self.top / "one/grading/handins/one.cu.in", "")
        self.addCleanup(os.umask, os.umask(0o022))
        for mask, expected in (0o022, {0o755, 0o644}), (0o077, {0o700, 0o600}), (0o027, {0o750, 0o640}):
            os.umask(mask)
            self.do("install")
            home = self.prefix / "lib/cuda-labs"
            self.assertEqual({path.stat().st_mode & 0o777 for path in (home, *home.rglob("*"))}, expected)
        self.assertEqual(os.listdir(home / "one/grading"), ["judge.py"])

    def test_the_tools_come_without_answers_and_with_programs_only_if_asked(self):
        self.add_assignment("two")
        self.put(self.top / "one/reference/answer.csv", "")
        self.do("install")
        for words, programs in (
            ([], set()),
            (["WITH_PROGRAMS=1"], {"one", "two"}),
            (["ASSIGNMENTS=two"], {"two"}),
        ):
            self.do("install-tools", *words)
            self.assertEqual(
                [name for name in self.present() if re.search(r"\.cu$|reference|handin/", name)], []
            )
            self.assertEqual(set(os.listdir(self.prefix / "bin")) & {"one", "two"}, programs)
            self.assertIn("share/modulefiles/cuda-labs", "".join(self.present()))
        self.run_program(program=self.prefix / "bin/two")

    def test_a_strangers_file_stops_it_before_anything_is_written(self):
        self.put(self.prefix / "bin/first", "theirs")
        self.assertIn("bin/first exists and is not ours", self.do("install", status=2).stderr)
        self.assertEqual(self.present(), {"bin/first"})

    def test_a_missing_library_leaves_out_its_assignment_alone(self):
        self.add_assignment("two", "MISSING += opencv\n")
        self.assertRegex(self.do("install").stderr, r"(?s)two was left out.*module load opencv")
        self.assertEqual(self.present() & {"bin/one", "bin/two"}, {"bin/one"})

    def test_a_dry_run_or_a_failed_build_installs_nothing(self):
        self.do("install", "-n")
        self.put(self.top / "one/driver.cpp", "mistake")
        self.do("install", status=2)
        self.assertFalse(self.prefix.exists())

    def test_a_tilde_is_the_home_directory(self):
        self.make("install", "PREFIX=~/a prefix", at=".")
        self.assertIn("bin/one", self.present())

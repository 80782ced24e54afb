"""The command's forms, its messages, and what a failed run leaves behind."""

import os
import pty
import re
import resource
import select
import shutil
import signal
import subprocess
from pathlib import Path

from clips import CLIP, VideoTest, writers
from programs import BIN, CommonRules

EDGE = (Path(__file__).parents[1] / "reference" / "bounce-edge-9.csv").read_text()


class Rules(CommonRules, VideoTest):
    program = "video-effect"
    example = (CLIP, "out.mp4", "edge", 9, "out.csv")
    size = {"width": 200, "height": 114, "frames": 12}


class Forms(VideoTest):
    def test_five_arguments_that_end_in_a_number_give_a_grid(self):
        done = self.run_program(CLIP, "out.mp4", "edge", 3, 5, "--stats", "stats.json")
        lines = r"\ATotal time: \d+\.\d{3} s\nFrames processed per second: \d+\.\d{3} frames/s\n\Z"
        self.assertRegex(done.stdout, lines)
        self.assertEqual(done.stderr, "")
        self.assertIn('"grid": [3, 5], "block": [8, 8]', self.read("stats.json"))
        self.assertEqual(sorted(self.files()), ["out.mp4", "stats.json"])

    def test_without_a_grid_it_covers_the_frame(self):
        self.assertEqual(self.stats(CLIP, "out.mp4", "edge", 9, "9.csv")["grid"], [25, 15])
        self.assertEqual(self.read("9.csv"), EDGE)

    def test_without_output_the_name_is_derived(self):
        (self.dir / "my.clips").mkdir()
        shutil.copy(CLIP, self.dir / "my.clips" / "a b")
        shutil.copy(CLIP, self.dir / "c.d.mkv")
        self.run_program("my.clips/a b", "edge", 9, "frame.csv")
        self.run_program("c.d.mkv", "edge", "--codec", "ffv1")
        self.assertEqual(self.read("frame.csv"), EDGE)
        self.assertEqual((self.dir / "my.clips" / "a b_out.mp4").read_bytes()[4:8], b"ftyp")
        self.assertEqual((self.dir / "c.d_out.mkv").read_bytes()[:4], b"\x1a\x45\xdf\xa3")

    def test_a_name_is_always_a_local_file(self):
        for writer, name in zip(writers() * 2, ["take:1.mkv", "shot%02d.png"]):
            shutil.copy(CLIP, self.dir / name)
            self.run_program(name, "file:%d.mp4", "edge", 9, "frame.csv", "--writer", writer)
            self.assertEqual(self.read("frame.csv"), EDGE)
            self.assertIn("file:%d.mp4", self.files())

    def test_pipes(self):
        for writer in writers():
            done = self.run_program(
                "-", "-", "edge", 9, "a.csv", "--writer", writer, input=CLIP.read_bytes(), text=False
            )
            self.assertEqual((self.read("a.csv"), done.stdout[4:8]), (EDGE, b"ftyp"))
            self.assertIn(b"Total time", done.stderr)

    def test_a_kernel_saved_by_a_spreadsheet(self):
        (self.dir / "kernel.txt").write_text("-1;-1,0;-1\r\n-1;8,0;-1\r\n-1;-1;-1", encoding="utf-16")
        self.run_program(CLIP, "/dev/null", "kernel.txt", 9, "frame.csv")
        self.assertEqual(self.read("frame.csv"), EDGE)


class Refusals(VideoTest):
    def test_wrong_arguments(self):
        for arguments, saying in (
            ("out.mp4 edge 1 1 1", "arguments"),
            ("out.mp4 emboss", "'emboss'"),
            ("out.mp4 edge 0 8", "gridSizeX"),
            ("out.mp4 edge 8 65536", "gridSizeY"),
            ("out.mp4 edge 8 12x", "'12x'"),
            ("out.mp4 edge 8 8 3 8", "'8'"),
            ("edge -1 frame.csv", "FRAME"),
            ("out.mp4 edge --codec ffv1", ".mkv"),
            ("out.webm edge", "cannot hold mp4v"),
            ("edge --codec vp9", "'vp9'"),
        ):
            with self.subTest(arguments):
                self.assert_refused("absent.mp4", *arguments.split(), status=2, saying=saying)

    def test_inputs_that_are_no_video(self):
        self.write("notes.txt", "Some words.\n" * 500)
        self.write("out.mp4", "earlier result")
        for name, saying in (
            ("absent.mp4", "No such file"),
            ("notes.txt", "not a video"),
            (".", "directory"),
        ):
            self.assert_refused(name, "out.mp4", "edge", status=1, saying=saying)

    def test_kernels_of_a_wrong_size(self):
        for side, saying in ((1, "odd side"), (4, "odd side"), (33, "31")):
            self.write("kernel.csv", (",".join("1" * side) + "\n") * side)
            self.assert_refused(CLIP, "out.mp4", "kernel.csv", status=1, saying=saying)

    def test_the_input_is_not_overwritten(self):
        shutil.copy(CLIP, self.dir / "in.mkv")
        self.assert_refused("in.mkv", "./in.mkv", "edge", status=1, saying="input")

    def test_a_frame_past_the_end_keeps_the_video_alone(self):
        self.write("frame.csv", "earlier result")
        done = self.run_program(CLIP, "out.mp4", "edge", 12, "frame.csv", status=1)
        self.assertIn("has 12 frames", done.stderr)
        self.assertEqual(self.read("frame.csv"), "earlier result")
        self.assertEqual(self.stats("out.mp4", "/dev/null", "edge")["size"]["frames"], 12)

    def test_a_full_disk_loses_nothing(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)

        self.write("out.mp4", "earlier result")
        for writer in writers():
            arguments = (CLIP, "out.mp4", "edge", "--writer", writer)
            self.assert_refused(*arguments, status=1, saying="cannot write out.mp4", preexec_fn=limit_files)


class Interruption(VideoTest):
    def test_a_terminal_shows_progress_and_a_signal_loses_nothing(self):
        frame = b"FRAME\n" + bytes(range(256)) * 18
        (self.dir / "long.y4m").write_bytes(b"YUV4MPEG2 W64 H48 F25:1 C420\n" + frame * 8000)
        self.write("wide.csv", (",".join("1" * 31) + "\n") * 31)
        self.write("out.mp4", "earlier result")
        before = self.files()
        terminal, stderr = pty.openpty()
        self.addCleanup(os.close, terminal)
        command = [BIN / self.program, "long.y4m", "out.mp4", "wide.csv", "--engine", "serial"]
        with subprocess.Popen(command, cwd=self.dir, stderr=stderr) as process:
            os.close(stderr)
            shown = ""
            while "left" not in shown and select.select([terminal], [], [], 60)[0]:
                shown += os.read(terminal, 1000).decode()
            process.terminate()
        self.assertTrue(re.search(r"\d+ of 8000 frames, [\d.]+ frames/s, \d+:\d\d left", shown), shown)
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertEqual(self.files(), before)

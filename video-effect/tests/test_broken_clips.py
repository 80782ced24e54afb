"""Clips that change on the way, or end inside a frame."""

import subprocess

from clips import VideoTest, needs_ffmpeg, writers
from programs import BIN


@needs_ffmpeg
class Changes(VideoTest):
    def join(self, *parts):
        self.write("parts.txt", "".join(f"file {part}\n" for part in parts))
        name = f"joined-{parts[0]}"
        self.tool("ffmpeg", "-v", "fatal", "-y", "-f", "concat", "-i", "parts.txt", "-c", "copy", name)
        return name

    def test_a_new_size_is_refused_in_any_codec(self):
        encoders = self.ffmpeg("-encoders").decode().split()
        for codec, ending, later in (
            ("mpeg4", "avi", "64x48"),
            ("mjpeg", "avi", "32x16"),
            ("libvpx-vp9", "webm", "64x48"),
            ("mpeg2video", "ts", "32x16"),
            ("png", "mov", "48x34"),
        ):
            with self.subTest(codec):
                if codec not in encoders:
                    self.skipTest(f"this ffmpeg cannot encode {codec}")
                parts = [
                    self.make(f"{size}.{ending}", f"-c:v {codec}", size, 25, 0.4) for size in ("48x32", later)
                ]
                name = self.join(*parts)
                for writer in writers():
                    done = self.run_program(name, "out.mp4", "edge", "--writer", writer, status=1)
                    self.assertIn(f"changes its size to {later} at frame ", done.stderr)
                    self.assertNotIn("out.mp4", self.files())

    def test_a_new_pixel_format_is_refused_or_followed(self):
        parts = [self.make(f"{kind}.avi", f"-c:v mjpeg -pix_fmt {kind}") for kind in ("yuvj420p", "yuvj444p")]
        command = [
            BIN / self.program,
            self.join(*parts),
            "out.mkv",
            "identity",
            "--codec=ffv1",
            "--device=cpu",
        ]
        done = subprocess.run(command, cwd=self.dir, capture_output=True, text=True)
        if done.returncode != 0:
            self.assertIn("changes its pixel format at frame 10", done.stderr)
        else:  # OpenCV 4.13, FFmpeg 8
            later = self.pictures(parts[1])
            errors = [abs(a - b) for a, b in zip(self.pictures("out.mkv")[-len(later) :], later)]
            self.assertLess(sum(errors) / len(errors), 2)

    def test_a_stream_that_ends_inside_a_frame_gets_a_note(self):
        name = self.make("in.ts", "-c:v mpeg2video -g 1 -q:v 1", "160x120", rate=25)
        self.assertNotIn("cut short", self.filter(name, "out.mp4"))
        whole = (self.dir / name).read_bytes()
        (self.dir / name).write_bytes(
            whole[: -5 * 188]
        )  # at the end of a packet, so the container looks whole
        for writer in writers():
            self.assertIn("damaged or cut short", self.filter(name, "out.mp4", "--writer", writer))

"""Making clips and looking into them, with the ffmpeg and ffprobe commands."""

import functools
import json
import shutil
import subprocess
import unittest

from programs import BIN, DATA, ProgramTest

CLIP = DATA / "video" / "bounce.mkv"

needs_ffmpeg = unittest.skipUnless(
    shutil.which("ffmpeg") and shutil.which("ffprobe"), "the ffmpeg command, which makes the clips, is absent"
)


@functools.cache
def writers():
    version = subprocess.run([BIN / "video-effect", "--version"], capture_output=True, text=True, check=True)
    return ["opencv"] if "no FFmpeg" in version.stdout else ["ffmpeg", "opencv"]


class VideoTest(ProgramTest):
    # Loading OpenCV and starting a GPU take far longer than these clips do. So tests of files and arguments
    # go straight to the host build.
    program = "video-effect.cpu"

    def run_program(self, *arguments, **options):
        if self.program.endswith(".cpu"):
            options["env"] = {"CUDA_LABS_DEVICE": "cpu", **options.get("env", {})}
        return super().run_program(*arguments, **options)

    def need_the_ffmpeg_writer(self):
        if "ffmpeg" not in writers():
            self.skipTest("this build has OpenCV alone")

    def tool(self, *command):
        done = subprocess.run(
            list(map(str, command)), cwd=self.dir, capture_output=True, stdin=subprocess.DEVNULL
        )
        self.assertEqual((done.returncode, done.stderr.decode()), (0, ""), command)
        return done.stdout

    def ffmpeg(self, *arguments):
        return self.tool("ffmpeg", "-v", "error", "-y", *arguments)

    def make(self, name, options="", size="48x32", rate=10, seconds=1, sound=False):
        """A moving test picture. MP4 gets MPEG-4 with reordered frames, and every ffmpeg can encode that."""
        sources = ["-f", "lavfi", "-i", f"testsrc=s={size}:r={rate}:d={seconds}"]
        sources += ["-f", "lavfi", "-i", f"sine=d={seconds}"] if sound else []
        codec = [] if "-c:v" in options else ["-c:v", "mpeg4", "-bf", "2", "-q:v", "2"]
        self.ffmpeg(*sources, *codec, *options.split(), f"file:{name}")
        return name

    def probe(self, name):
        """The streams in their order, each with the `times` of its packets and the `end` of the last."""
        entries = "stream:packet=stream_index,pts_time,dts_time,duration_time"
        found = json.loads(
            self.tool("ffprobe", "-v", "error", "-show_entries", entries, "-of", "json", f"file:{name}")
        )
        for stream in found["streams"]:
            spans = sorted(
                (float(packet.get("pts_time", packet.get("dts_time"))), float(packet.get("duration_time", 0)))
                for packet in found["packets"]
                if packet["stream_index"] == stream["index"]
            )
            stream["times"], stream["end"] = [start for start, _ in spans], sum(spans[-1])
        return found["streams"]

    def pictures(self, name):
        """Each frame once, as a player shows it, in BGR and without the outermost pixels."""
        filters = "format=bgr24,crop=iw-2:ih-2,settb=1,setpts=N"
        return self.ffmpeg("-i", f"file:{name}", "-vf", filters, "-r", "1", "-f", "rawvideo", "-")

    def filter(self, name, output, *options, effect="identity"):
        """Returns what the program said on stderr."""
        return self.run_program(name, output, effect, "--engine", "tuned", *options).stderr

"""Clips as people really have them, and what the writers make of them. ffmpeg is the judge."""

import math
import os
import re
import struct
import subprocess
import unittest

from clips import CLIP, VideoTest, needs_ffmpeg, writers
from programs import BIN, COURSE_DATA, slow_without_gpu

LOSSLESS = "-c:v ffv1 -pix_fmt bgr0"
# A second at 30 frames, and then one at 5.
VARYING = r"-vf select=lt(n\,30)+not(mod(n+1\,6)) -vsync vfr"
BT709 = "-vf scale=out_color_matrix=bt709,setparams=colorspace=bt709"
ALL_BT709 = BT709 + ":color_primaries=bt709:color_trc=bt709 -color_primaries bt709 -color_trc bt709"
# MP4's matrix, Matroska's yaw and roll, and the filter that does the same.
TURNS = (
    ((0, 1, -1, 0), (0, -90), "transpose=clock"),
    ((0, -1, 1, 0), (0, 90), "transpose=cclock"),
    ((-1, 0, 0, -1), (0, 180), "hflip,vflip"),
    ((-1, 0, 0, 1), (180, 0), "hflip"),
    ((0, 1, 1, 0), (180, 90), "transpose=cclock_flip"),
)


@slow_without_gpu
@needs_ffmpeg
class Pictures(VideoTest):
    def assert_shown_alike(self, name, *options):
        said = self.filter(name, "out.mkv", "--codec", "ffv1", *options)
        self.assertTrue(self.pictures("out.mkv") == self.pictures(name), name)
        return said

    def test_both_writers_keep_every_pixel_of_many_groups(self):
        self.make("in.mkv", LOSSLESS, seconds=6.1)
        for writer in writers():
            self.assertEqual(self.assert_shown_alike("in.mkv", "--writer", writer), "")

    def assert_turned(self, name, original, turn):
        self.filter(name, "out.mkv", "--codec", "ffv1")
        self.ffmpeg("-i", original, "-vf", turn, *LOSSLESS.split(), "expected.mkv")
        self.assertTrue(self.pictures("out.mkv") == self.pictures("expected.mkv"), turn)
        # FFmpeg 4 does not mirror, and sees no turn in Matroska.
        if not re.match(rb"ffmpeg version n?4\.", self.ffmpeg("-version")):
            self.assertTrue(self.pictures("out.mkv") == self.pictures(name), turn)

    def test_a_turned_or_mirrored_clip_looks_as_in_a_player(self):
        stored = (self.dir / self.make("in.mov", "-c:v qtrle")).read_bytes()
        at = stored.rindex(b"tkhd") + 44
        for (a, b, c, d), _, turn in TURNS:
            matrix = struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16)
            (self.dir / "turned.mov").write_bytes(stored[:at] + matrix + stored[at + len(matrix) :])
            self.assert_turned("turned.mov", "in.mov", turn)

    def test_so_does_one_in_matroska(self):
        # Only the newer ffmpegs write a Projection, so ours takes the place of the Colour element.
        tags = ALL_BT709 + " -colorspace rgb -color_range pc -write_crc32 0"
        stored = (self.dir / self.make("in.mkv", f"{LOSSLESS} {tags}")).read_bytes()
        colour = re.search(rb"\x55\xb0(\x90|\x01\0{6}\x10)(\x55.\x81.){4}", stored, re.DOTALL)
        for _, (yaw, roll), turn in TURNS:
            pose = struct.pack(">3sf3sf2s", b"\x76\x73\x84", yaw, b"\x76\x75\x84", roll, b"\xec\x80")
            (self.dir / "turned.mkv").write_bytes(stored.replace(colour[0], b"\x76\x70" + colour[1] + pose))
            self.assert_turned("turned.mkv", "in.mkv", turn)

    def test_an_interlaced_clip_never_comes_out_black(self):
        self.make("in.ts", "-c:v mpeg2video -vf setfield=tff -flags +ildct", rate=25)
        command = [BIN / self.program, "in.ts", "out.mkv", "identity", "--codec", "ffv1", "--device", "cpu"]
        if subprocess.run(command, cwd=self.dir, capture_output=True).returncode != 0:
            self.assert_refused(*command[1:], status=1, saying="it is interlaced")  # OpenCV 4.13, FFmpeg 8
            logged = self.run_program(*command[1:], status=1, env={"OPENCV_FFMPEG_LOGLEVEL": "16"})
            self.assertIn("it is interlaced", logged.stderr.splitlines()[-1])
        else:
            self.assertTrue(self.pictures("out.mkv") == self.pictures("in.ts"))

    def test_grey_and_ten_bits(self):
        self.assertEqual(self.assert_shown_alike(self.make("grey.mkv", "-c:v ffv1 -pix_fmt gray")), "")
        self.assertIn(
            "10 bits", self.assert_shown_alike(self.make("deep.mkv", "-c:v ffv1 -pix_fmt yuv444p10le"))
        )

    def test_frames_too_wide_for_mpeg4(self):
        self.make("in.mkv", LOSSLESS, size="8192x4", seconds=0.1)
        self.assert_refused("in.mkv", "edge", status=1, saying="--codec h264")

    def test_one_frame_that_is_smaller_than_the_kernel(self):
        self.make("in.mkv", LOSSLESS, size="4x2", seconds=0.1)
        self.assertIn("smaller than the 5x5", self.filter("in.mkv", "out.mp4", 0, "frame.csv", effect="blur"))
        self.assertEqual(self.read("frame.csv"), (",".join("0" * 12) + "\n") * 2)
        self.assertEqual(len(self.probe("out.mp4")[0]["times"]), 1)

    def test_the_starter_rule(self):
        self.make("in.mkv", "-c:v ffv1", size="64x48")
        self.assert_refused(
            "in.mkv", "edge", 1, "a.csv", "--frame-rule", "starter", status=1, saying="no frame"
        )
        # At 400x300 its batches have 1500 frames, so FRAME 1502 of 10 frames gives 0 * 1500 + 2.
        self.make("in.mkv", "-c:v ffv1", size="400x300")
        self.filter("in.mkv", "out.mp4", 1502, "starter.csv", "--frame-rule", "starter")
        self.filter("in.mkv", "out.mp4", 2, "index.csv")
        self.assertTrue(self.read("starter.csv") == self.read("index.csv"))


@slow_without_gpu
@needs_ffmpeg
class Counts(VideoTest):
    def test_the_stated_count_is_not_trusted(self):
        self.make("none.mkv", "-live 1")
        self.make("too-few.mp4", "-g 3 -movflags frag_keyframe")
        for name in ("none.mkv", "too-few.mp4"):
            for writer in writers():
                self.assertEqual(self.filter(name, "out.mp4", "--writer", writer), "")
                video = self.probe("out.mp4")[0]
                self.assertEqual((len(video["times"]), video["r_frame_rate"]), (10, "10/1"))

    def test_a_clip_that_is_cut_short(self):
        def cut(name):
            whole = (self.dir / name).read_bytes()
            (self.dir / name).write_bytes(whole[: len(whole) * 2 // 3 | 1])
            return name

        for name, options in (
            ("in.mp4", "-movflags faststart"),
            ("in.mkv", ""),
            ("in.avi", ""),
            ("in.ts", ""),
        ):
            done = self.run_program(
                cut(self.make(name, options, seconds=9)), "out.mp4", "edge", "--stats", "-"
            )
            self.assertIn("cut short", done.stderr)
            self.assertRegex(done.stdout, r'"frames": [3-7]\d\b')
        self.assert_refused(cut(self.make("no-index.mp4")), "edge", status=1, saying="cut short")

    def test_reading_goes_on_behind_damage(self):
        self.make("in.mov", "-c:v png", seconds=2)
        parts = (self.dir / "in.mov").read_bytes().split(b"\x89PNG")
        damaged = b"\x89PNG".join(parts[:6]) + b"\0PNG" + b"\x89PNG".join(parts[6:])
        (self.dir / "in.mov").write_bytes(damaged)
        for writer in writers():
            self.assertIn("stores 20 frames, but 1 ", self.filter("in.mov", "out.mp4", "--writer", writer))
            self.assertEqual(len(self.probe("out.mp4")[0]["times"]), 19)

    def test_reading_goes_on_behind_long_stretches_of_sound(self):
        # Each frame is followed by 5000 packets of sound.
        sound = "-f lavfi -i sine=d=60:r=8000:samples_per_frame=32 -c:a pcm_u8"
        self.make("in.mkv", sound + " -c:v ffv1", rate="1/20", seconds=60)
        for writer in writers():
            self.filter("in.mkv", "out.mkv", "--writer", writer)
            self.assertEqual(len(self.probe("out.mkv")[0]["times"]), 3)

    def test_memory_does_not_grow_with_the_length(self):
        def peak_kilobytes(name):
            command = [BIN / self.program, name, "/dev/null", "edge", "--engine", "serial"]
            two_cores = sorted(os.sched_getaffinity(0))[:2]
            with subprocess.Popen(
                command,
                cwd=self.dir,
                stdout=subprocess.DEVNULL,
                preexec_fn=lambda: os.sched_setaffinity(0, two_cores),
            ) as process:
                _, status, usage = os.wait4(process.pid, 0)
            self.assertEqual(status, 0)
            return usage.ru_maxrss

        short, long = (self.make(f"{seconds}.mp4", size="128x96", seconds=seconds) for seconds in (10, 150))
        # The added frames are 50 MB.
        self.assertLess(peak_kilobytes(long), peak_kilobytes(short) + 12_000)


@needs_ffmpeg
class OpenCvWriter(VideoTest):
    def test_it_says_what_it_loses(self):
        for name in ("in.mp4", "in.mkv", "in.avi"):
            self.make(name, "-vf setsar=4/3", size="49x33", sound=True)
            said = self.filter(name, "out.mp4", "--writer", "opencv")
            for loss in ("drops the sound;", "odd size to 48x32", "4:3 pixels"):
                self.assertIn(loss, said)

    def test_it_names_a_title_and_colour_tags(self):
        for name in ("in.mp4", "in.mov", "in.mkv", "in.avi"):
            self.assertEqual(self.filter(self.make(name), "out.mp4", "--writer", "opencv"), "")
            self.make(name, ALL_BT709 + " -metadata title=Holiday -movflags write_colr")
            said = self.filter(name, "out.mp4", "--writer", "opencv")
            self.assertIn("drops the title", said)
            self.assertEqual("drops the colour tags" in said, "color_primaries" in self.probe(name)[0])

    def test_any_rate_gives_the_same_duration(self):
        for name, options, rate in (
            ("fine.mov", "-c:v qtrle", "66667/1000"),
            ("varying.mp4", VARYING, 30),
            ("varying.mkv", VARYING, 30),
        ):
            said = self.filter(
                self.make(name, options, rate=rate, seconds=2), "out.mp4", "--writer", "opencv"
            )
            self.assertEqual("timing" in said, options == VARYING, said)
            self.assertAlmostEqual(self.probe("out.mp4")[0]["end"], 2, delta=0.05)


@slow_without_gpu
@needs_ffmpeg
class FfmpegWriter(VideoTest):
    def setUp(self):
        super().setUp()
        self.need_the_ffmpeg_writer()

    def assert_same_times(self, found, expected, delta=0.0011):
        self.assertEqual(len(found), len(expected))
        self.assertLess(max(abs(a - b) for a, b in zip(found, expected)), delta)

    def test_it_keeps_size_shape_timing_and_sound(self):
        self.make("in.mp4", VARYING + " -aspect 16:9", "49x33", 30, 2, sound=True)
        given, sound = (
            self.probe("in.mp4")[0],
            self.ffmpeg("-i", "in.mp4", "-vn", "-c", "copy", "-f", "data", "-map", "0:a", "-"),
        )
        for codec, output, name in (
            ("mp4v", "a.mp4", "mpeg4"),
            ("h264", "b.mov", "h264"),
            ("ffv1", "c.mkv", "ffv1"),
        ):
            self.assertEqual(self.filter("in.mp4", output, "--codec", codec), "")
            video, audio = self.probe(output)
            self.assertEqual((video["codec_name"], video["width"], video["height"]), (name, 49, 33))
            self.assertEqual(video["display_aspect_ratio"], "16:9")
            # The sound's first packet only primes the decoder, and comes 1024 samples before the first frame.
            start = audio["times"][0] + 1024 / 44100
            self.assert_same_times([time - start for time in video["times"]], given["times"], delta=0.002)
            self.assertEqual(
                self.ffmpeg("-i", output, "-vn", "-c", "copy", "-f", "data", "-map", "0:a", "-"), sound
            )

    def tags(self, name):
        video = self.probe(name)[0]
        return [video.get(f"color_{tag}") for tag in ("space", "primaries", "transfer")]

    def make_green(self, options):
        paint = "-vf drawbox=c=0x60a070:t=fill,format=rgb24,"
        return self.make("in.mkv", options.replace("-vf ", paint) + " -c:v ffv1 -pix_fmt yuv420p")

    def assert_same_colour(self, found, expected, conversion="null"):
        """Y, U and V in the middle of the first frame."""
        yuv = [
            self.ffmpeg("-i", name, "-vf", f"{filters},crop=2:2", "-frames:v", 1, "-f", "rawvideo", "-")[3:]
            for name, filters in ((found, "null"), (expected, conversion))
        ]
        self.assertLess(math.dist(*yuv), 3, yuv)

    def test_colours_and_their_tags_are_kept(self):
        for options in (BT709, ALL_BT709):
            self.assertEqual(self.tags(self.make_green(options + " -colorspace bt709"))[0], "bt709")
            for output in ("out.mp4", "out.mkv"):
                self.assertEqual(self.filter("in.mkv", output), "")
                self.assertEqual(self.tags(output), self.tags("in.mkv"))
                self.assert_same_colour(output, "in.mkv")
            self.assertIn("lacks the colour tags", self.filter("in.mkv", "out.avi"))

    def test_strong_colours_survive_and_the_csv_stays_opencvs(self):
        stripes = (
            "-vf drawbox=c=lime:t=fill,drawbox=x=16:c=red:t=fill,drawbox=x=32:c=blue:t=fill,format=rgb24,"
        )
        for scale, tags, engine in (
            ("out_color_matrix=bt709", "-colorspace bt709", "course"),
            ("out_color_matrix=bt2020", "-colorspace bt2020nc", "serial"),
            ("out_color_matrix=bt709:out_range=pc", "-colorspace bt709 -color_range pc", "tuned"),
        ):
            self.make("in.mkv", f"{stripes}scale={scale} {tags} -c:v ffv1 -pix_fmt yuv420p", seconds=0.3)
            self.filter("in.mkv", "old.mkv", 2, "opencv.csv", "--writer", "opencv")
            for codec in "mp4v", "ffv1":
                words = "identity", 2, "frame.csv", "--codec", codec, "--engine", engine
                self.run_program("in.mkv", "out.mkv", *words)
                self.assertTrue(self.read("frame.csv") == self.read("opencv.csv"))
                row = self.pictures("out.mkv")[46 * 3 * 15 :]
                for x, bgr in (8, (0, 255, 0)), (24, (0, 0, 255)), (40, (255, 0, 0)):
                    self.assertLess(math.dist(row[3 * x : 3 * x + 3], bgr), 8, (scale, codec, x))

    def test_both_readers_give_the_same_file(self):
        for name, options, size in (
            ("whole-vectors.mp4", VARYING, "64x32"),
            ("ragged.avi", "", "62x34"),
            ("late.ts", "-c:v mpeg2video -bf 2", "42x18"),
            ("bare.m2v", "-c:v mpeg2video -bf 2", "48x32"),
            ("full-range.mkv", "-c:v mjpeg -pix_fmt yuvj420p", "48x32"),
        ):
            self.make(name, options, size, rate=30, seconds=1.5)
            for engine in "serial", "tuned":
                self.run_program(name, f"{engine}.mkv", "edge", 29, f"{engine}.csv", "--engine", engine)
            files = self.files()
            self.assertTrue(files["serial.mkv"] == files["tuned.mkv"], name)
            self.assertTrue(files["serial.csv"] == files["tuned.csv"], name)

    def test_hdr_is_kept_or_tagged_as_what_it_has_become(self):
        self.make_green(
            "-vf scale=out_color_matrix=bt2020,setparams=color_primaries=bt2020:color_trc=arib-std-b67"
            " -colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67"
        )
        if "to BT.709" in self.filter("in.mkv", "out.mkv"):  # OpenCV 4.13, FFmpeg 8
            self.assertEqual(self.tags("out.mkv"), ["bt709"] * 3)
            to_bgr = "scale=out_primaries=bt709:out_transfer=bt709,format=bgr24"
            to_yuv = "scale=out_color_matrix=bt709:out_range=tv,format=yuv420p"
            self.assert_same_colour("out.mkv", "in.mkv", f"{to_bgr},{to_yuv}")
        else:
            self.assertEqual(self.tags("out.mkv"), ["bt2020nc", "bt2020", "arib-std-b67"])
            self.assert_same_colour("out.mkv", "in.mkv")

    def test_the_first_of_reordered_frames_keeps_its_time(self):
        self.filter(self.make("in.avi"), "out.mkv")
        times = self.probe("out.mkv")[0]["times"]
        self.assert_same_times([time - times[0] for time in times], [n / 10 for n in range(10)])

    def test_rates_come_out_exactly(self):
        for name, rate in (("fine.mov", "66667/1000"), ("rounded.mkv", "30000/1001"), ("slow.mov", "1/60")):
            self.make(name, "-c:v png", rate=rate, seconds=180 if name == "slow.mov" else 0.5)
            self.assertEqual(self.filter(name, "out.mp4"), "")
            self.assertEqual(self.probe("out.mp4")[0]["avg_frame_rate"], rate)

    def test_sound_that_the_container_cannot_hold_is_named(self):
        self.make("in.mkv", "-c:a pcm_mulaw", sound=True)
        self.assertRegex(self.filter("in.mkv", "out.mp4"), r"sound \(pcm_mulaw\).*\.mkv")
        self.assertEqual(self.filter("in.mkv", "out.avi"), "")
        self.assertEqual([stream["codec_name"] for stream in self.probe("out.avi")], ["mpeg4", "pcm_mulaw"])

    def test_no_kind_of_sound_stops_the_run(self):
        # Which of these a container takes depends on the version of FFmpeg.
        for name, codec, output in (
            ("in.avi", "pcm_s16le", "out.mp4"),
            ("in.mkv", "truehd", "out.mov"),
            ("in.ts", "aac", "out.avi"),
        ):
            self.make(name, f"-c:v mpeg2video -c:a {codec} -ac 2 -strict -2", rate=25, sound=True)
            is_named = f"lacks the sound ({codec})" in self.filter(name, output)
            kept = [stream["codec_name"] for stream in self.probe(output)[1:]]
            self.assertEqual(kept, [] if is_named else [codec])

    def test_subtitles_and_chapters_are_kept_or_named(self):
        self.write("words.srt", "1\n00:00:00,200 --> 00:00:00,700\nHello\n\n")
        self.write("parts.txt", ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=5\ntitle=Opening\n")
        self.make("in.mkv", "-i words.srt -i parts.txt -c:v ffv1")
        self.assertIn("subtitles", self.filter("in.mkv", "out.mp4"))
        self.assertRegex(self.filter("in.mkv", "out.mkv", "--writer", "opencv"), "(?s)subtitles.*chapters")
        self.assertIn("lacks the chapters", self.filter("in.mkv", "out.avi"))
        self.assertEqual(self.filter("in.mkv", "out.mkv"), "")
        self.assertEqual(self.probe("out.mkv")[1]["times"], [0.2])
        self.assertIn(b"title=Opening", self.ffmpeg("-i", "out.mkv", "-f", "ffmetadata", "-"))

    def test_recordings_that_were_joined(self):
        part = (self.dir / self.make("part.ts", "-c:v mpeg2video", rate=25, sound=True)).read_bytes()
        (self.dir / "joined.ts").write_bytes(part + part)
        self.filter("joined.ts", "out.mkv")
        video, audio = self.probe("out.mkv")
        self.assertEqual(len(video["times"]), 50)
        self.assertAlmostEqual(video["end"], audio["end"], delta=0.1)

    def test_quality_and_size_are_those_of_the_opencv_writer(self):
        self.make("noisy.mkv", "-vf noise=alls=12:allf=t " + LOSSLESS, "64x48", rate=25, seconds=2)
        for name, effect in (("noisy.mkv", "sharpen"), (CLIP, "blur")):
            self.filter(name, "exact.mkv", "--codec", "ffv1", effect=effect)
            exact, sizes, errors = self.pictures("exact.mkv"), [], []
            for writer in ("ffmpeg", "opencv"):
                self.filter(name, "out.mp4", "--writer", writer, effect=effect)
                sizes.append((self.dir / "out.mp4").stat().st_size)
                errors.append(math.dist(self.pictures("out.mp4"), exact))
            self.assertLess(sizes[0], 1.1 * sizes[1])
            self.assertLess(20 * math.log10(errors[0] / errors[1]), 0.5)

    def test_an_odd_width_does_not_take_in_fresh_memory(self):
        self.make("in.mkv", LOSSLESS, size="53x32")
        for filling in ("1", "255"):
            self.run_program("in.mkv", f"{filling}.mp4", "identity", env={"MALLOC_PERTURB_": filling})
        self.assertTrue(self.files()["1.mp4"] == self.files()["255.mp4"])

    def test_the_file_does_not_depend_on_the_cores(self):
        self.make("noisy.mkv", "-vf noise=alls=12:allf=t " + LOSSLESS, seconds=6)
        one_core = [min(os.sched_getaffinity(0))]
        self.run_program("noisy.mkv", "one.mp4", "edge", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
        self.filter("noisy.mkv", "all.mp4", effect="edge")
        self.assertTrue(self.files()["one.mp4"] == self.files()["all.mp4"])


@unittest.skipUnless(COURSE_DATA and (COURSE_DATA / "video").is_dir(), "COURSE_DATA has no video/")
@needs_ffmpeg
class RealClips(VideoTest):
    program = "video-effect"

    def test_all_engines_agree_on_the_start_of_each(self):
        for clip, effect in zip(sorted((COURSE_DATA / "video").glob("*.mp4")), ("edge", "blur", "sharpen")):
            self.ffmpeg("-i", clip, "-frames:v", 4, "-c", "copy", "in.mp4")
            results = set()
            for engine in ("serial", "course", "tuned"):
                self.run_program("in.mp4", "out.mp4", effect, 2, "frame.csv", "--engine", engine)
                results.add((self.read("frame.csv"), self.files()["out.mp4"]))
            self.assertEqual(len(results), 1)
            self.assertEqual(len(self.probe("out.mp4")[0]["times"]), 4)

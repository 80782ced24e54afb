// The whole command with `edge` and MPEG-4, from process start to exit, on footage scaled to 1080p.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <future>
#include <opencv2/imgproc.hpp>

#include "../program/clips/capture.h"
#include "../program/clips/writer.h"
#include "../program/effect.h"
#include "common/base/clock.h"
#include "common/base/errors.h"
#include "common/base/parallel.h"
#include "common/bench/bench.h"
#include "common/files/temporary_file.h"
#include "parts.h"

namespace video {
namespace {

constexpr int frames = 1000;
constexpr int serial_frames = 100;
constexpr int loop_frames = 125;
constexpr double rate = 25;

std::string variable(const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::string choose_clip() {
    if (!variable("CLIP").empty()) return variable("CLIP");
    for (const char* name : {"/video.mp4", "/video/video.mp4", "/video/bigbuckbunny.mp4"}) {
        std::string path = variable("COURSE_DATA") + name;
        if (!variable("COURSE_DATA").empty() && std::filesystem::exists(path)) return path;
    }
    return "../data/video/bounce.mkv";
}

struct ScratchVideo : lab::TemporaryFile {
    explicit ScratchVideo(const char* extension = ".mp4")
        : TemporaryFile(std::filesystem::temp_directory_path() / "", extension, 0600) {}

    cv::VideoWriter writer(const char* tag) const {
        const int fourcc = cv::VideoWriter::fourcc(tag[0], tag[1], tag[2], tag[3]);
        return {path(), opencv_backend(), fourcc, rate, {bench_width, bench_height}};
    }

    void require_frames(int count, const std::string& maker) const {
        lab::bench::require_correct(count_stored_frames(LocalFile(path()).path()) == count, maker);
    }
};

std::vector<cv::Mat> read_scaled(const std::string& path, size_t most) {
    const LocalFile file(path);
    Capture capture(file.path(), Capture::frames);
    std::vector<cv::Mat> scaled;
    for (cv::Mat frame; scaled.size() < most && capture.grab();) {
        capture.retrieve(frame, path);
        cv::resize(frame, scaled.emplace_back(), {bench_width, bench_height}, 0, 0, cv::INTER_CUBIC);
    }
    if (scaled.empty()) throw lab::RunError("cannot read a video from " + path);
    return scaled;
}

double write_in_a_loop(cv::VideoWriter&& writer, const std::vector<cv::Mat>& pictures, int count) {
    const lab::Stopwatch watch;
    for (int i = 0; i < count; i++) writer.write(pictures[i % pictures.size()]);
    writer.release();
    return watch.seconds();
}

// Encoding is slow, but a bare H.264 stream can be repeated as it is. OpenCV warns when it writes one, so
// it writes an AVI, whose packets are the same bytes. Returns how many frames the loop has.
int make_footage(const ScratchVideo& footage) {
    const std::vector<cv::Mat> pictures = read_scaled(choose_clip(), loop_frames);
    const ScratchVideo once(".avi");
    cv::VideoWriter writer = once.writer("H264");
    lab::note(lab::text("the footage is ", pictures.size(), " frames of ", choose_clip(),
                        ", scaled and looped, as ", writer.isOpened() ? "H.264" : "MPEG-4",
                        "; each whole run is timed once, on ", lab::usable_cores(), " cores"));
    if (!writer.isOpened()) {
        write_in_a_loop(footage.writer("mp4v"), pictures, frames);
        return int(pictures.size());
    }
    write_in_a_loop(std::move(writer), pictures, loop_frames);
    std::ofstream looped(footage.path(), std::ios::binary);
    const LocalFile stored(once.path());
    for (int i = 0; i < frames / loop_frames; i++) {
        Capture capture(stored.path(), Capture::packets);
        for (cv::Mat packet; capture.grab();) {
            capture.retrieve(packet, stored.name());
            looped.write(packet.ptr<char>(), std::streamsize(packet.total()));
        }
    }
    return loop_frames;
}

cv::Mat edge_weights() { return cv::Mat(load_effect("edge").weights, true).reshape(1, 3); }

double time_serial_loop(const ScratchVideo& footage) {
    const ScratchVideo output;
    const LocalFile input(footage.path());
    cv::VideoCapture capture(input.path(), opencv_backend());
    cv::VideoWriter writer = output.writer("mp4v");
    const cv::Mat weights = edge_weights();
    cv::Mat bytes, floats, filtered;
    const lab::Stopwatch watch;
    for (int i = 0; i < serial_frames && capture.read(bytes); i++) {
        bytes.convertTo(floats, CV_32F, byte_step);
        cv::filter2D(floats, filtered, CV_32F, weights);
        filtered.convertTo(bytes, CV_8U, 255);
        writer.write(bytes);
    }
    writer.release();
    const double seconds = watch.seconds();
    output.require_frames(serial_frames, "the serial loop");
    return seconds;
}

double time_writer_alone(const std::vector<cv::Mat>& pictures) {
    const ScratchVideo output;
    const double seconds = write_in_a_loop(output.writer("mp4v"), pictures, frames);
    output.require_frames(frames, "OpenCV's writer");
    return seconds;
}

lab::bench::CommandSeconds time_command(const std::string& input, const std::string& engine,
                                        const std::string& writer) {
    const ScratchVideo output;
    const lab::bench::CommandSeconds seconds = lab::bench::time_command(
        {"video-effect", input, output.path(), "edge", "--engine=" + engine, "--writer=" + writer});
    output.require_frames(frames, "video-effect");
    return seconds;
}

void print(const std::string& engine, double seconds, int count = frames) {
    lab::bench::print(
        {lab::text("whole command, ", count, " frames"), engine, seconds, double(count), "frames/s", 0, 0});
}

}  // namespace

void bench_command() {
    const ScratchVideo footage;
    const size_t loop = make_footage(footage);
    print("serial OpenCV loop", time_serial_loop(footage), serial_frames);
    if (const auto seconds = time_decoding_alone(footage.path(), frames))
        print("libavcodec, decoding alone", *seconds);
    if (!ffmpeg_version().empty()) {
        for (const char* engine : {"course", "tuned"}) {
            const auto [kernels, whole] = time_command(footage.path(), engine, "ffmpeg");
            print(engine, whole);
            print(lab::text(engine, ", its kernels"), kernels);
        }
    }

    std::vector<cv::Mat> filtered = read_scaled(footage.path(), loop);
    for (cv::Mat& picture : filtered) cv::filter2D(picture, picture, CV_8U, edge_weights());
    // These three are slow, and need two cores each at most.
    const bool side_by_side = lab::usable_cores() >= 12;
    if (side_by_side) lab::note("the three runs with OpenCV's writer go side by side");
    const std::launch when = side_by_side ? std::launch::async : std::launch::deferred;
    auto course = std::async(when, time_command, footage.path(), "course", "opencv");
    auto tuned = std::async(when, time_command, footage.path(), "tuned", "opencv");
    print("VideoWriter alone", time_writer_alone(filtered));
    print("course, OpenCV writer", course.get().whole);
    print("tuned, OpenCV writer", tuned.get().whole);
}

}  // namespace video

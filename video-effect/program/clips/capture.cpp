#include "capture.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/videoio/registry.hpp>

#include "common/base/errors.h"
#include "reader.h"

namespace video {
namespace {

// FFmpeg's levels of logging.
constexpr int quiet = -8, error = 16;

// Before main, since setenv is not safe once there are threads.
[[maybe_unused]] const int variable_is_set =
    setenv("OPENCV_FFMPEG_LOGLEVEL", std::to_string(quiet).c_str(), 0);

thread_local char last_ffmpeg_error[1024];
std::atomic<bool> met_damage{false};

bool is_decoder(const void* source) {
    // Whatever logs starts with its class, and that with its name. A codec's context goes on as below.
    struct Start {
        const char* const* class_name;
        int log_level_offset, media_type;
        const void* codec;
    };
    static const auto decodes =
        reinterpret_cast<int (*)(const void*)>(dlsym(RTLD_DEFAULT, "av_codec_is_decoder"));
    const auto* const start = static_cast<const Start*>(source);
    return start != nullptr && start->class_name != nullptr &&
           std::strcmp(*start->class_name, "AVCodecContext") == 0 && decodes != nullptr &&
           decodes(start->codec) != 0;
}

void log_for_ffmpeg(void* source, int level, const char* format, va_list values) {
    if (level <= error && is_decoder(source)) met_damage = true;
    const bool is_wanted = level <= ffmpeg_log_level();
    if (!is_wanted && level > error) return;
    char line[sizeof last_ffmpeg_error];
    std::vsnprintf(line, sizeof line, format, values);
    if (is_wanted) std::fputs(line, stderr);
    if (level <= error) std::memcpy(last_ffmpeg_error, line, sizeof line);
}

// OpenCV may put in a logger of its own whenever it opens a file, and 4.5.2 does not know the variable.
void take_over_ffmpeg_log() {
    using SetLogger = void (*)(decltype(log_for_ffmpeg)*);
    static const auto set_logger = reinterpret_cast<SetLogger>(dlsym(RTLD_DEFAULT, "av_log_set_callback"));
    if (set_logger != nullptr) set_logger(log_for_ffmpeg);
}

}  // namespace

bool decoder_met_damage() { return met_damage; }

int ffmpeg_log_level() {
    const char* const level = std::getenv("OPENCV_FFMPEG_LOGLEVEL");
    return level != nullptr ? int(std::strtol(level, nullptr, 10)) : quiet;
}

int opencv_backend() {
    static const int backend = [] {
        if (std::getenv("OPENCV_LOG_LEVEL") == nullptr) {
            cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
        }
        take_over_ffmpeg_log();
        return cv::videoio_registry::hasBackend(cv::CAP_FFMPEG) ? cv::CAP_FFMPEG : cv::CAP_GSTREAMER;
    }();
    return backend;
}

// It depends on the versions of both libraries, so OpenCV is shown a grey of 32 that is tagged as full range.
// Without the tag, that is 19.
bool opencv_follows_colour_tags() {
    static const bool follows = [] {
        if (opencv_backend() != cv::CAP_FFMPEG) return false;
        const std::string header = "data:,YUV4MPEG2 W2 H2 F1:1 C444 XCOLORRANGE=FULL\nFRAME\n";
        cv::VideoCapture grey(header + std::string(4, 32) + std::string(8, '\x80'), cv::CAP_FFMPEG);
        take_over_ffmpeg_log();
        cv::Mat frame;
        return grey.read(frame) && frame.data[0] > 25;
    }();
    return follows;
}

Capture::Capture(std::string path, Mode mode) : path_(std::move(path)), mode_(mode) {
    open(path_);
    const double stated = get(cv::CAP_PROP_FRAME_COUNT);
    if (stated >= 1 && stated < 1e12) stated_frames_ = std::llround(stated);
}

void Capture::open(const std::string& path) {
    if (!capture_.open(path, opencv_backend())) return;
    take_over_ffmpeg_log();
    capture_.set(cv::CAP_PROP_ORIENTATION_AUTO, 0);
    if (mode_ == packets) capture_.set(cv::CAP_PROP_FORMAT, -1);
}

bool Capture::grab() {
    take_over_ffmpeg_log();
    if (!keep_grabbing() && !resume()) return false;
    latest_ = take_last_decoded();
    if (grabbed_++ == 0) first_ = latest_;
    // For a clip with no starting time, OpenCV subtracts the number that stands for "none".
    // And for a first frame it may give the time of decoding, which lies before the start.
    const double given = get(cv::CAP_PROP_POS_MSEC) / 1000;
    seconds_ = given > 0 && given < 1e9 ? given : 0;
    return true;
}

void Capture::require_like_the_first(const std::string& clip_name) const {
    if (!first_ || !latest_) return;
    if (latest_->width != first_->width || latest_->height != first_->height) {
        refuse_new_size(clip_name, latest_->width, latest_->height, grabbed_ - 1);
    }
    // The conversion that follows the colour tags follows the pixel format too.
    if (latest_->layout != first_->layout && !opencv_follows_colour_tags()) {
        throw lab::RunError(lab::text(clip_name, " changes its pixel format at frame ", grabbed_ - 1,
                                      "; convert it to one format first (ffmpeg -pix_fmt yuv420p)"));
    }
}

// The conversion that follows the colour tags refuses some frames, above all interlaced ones. OpenCV then
// gives a black picture as if all were well, and only FFmpeg's log tells.
void Capture::retrieve(cv::Mat& frame, const std::string& clip_name) {
    require_like_the_first(clip_name);
    take_over_ffmpeg_log();
    last_ffmpeg_error[0] = '\0';
    const bool has_picture = capture_.retrieve(frame);
    std::string reason = last_ffmpeg_error;
    if (has_picture && (reason.empty() || !opencv_follows_colour_tags())) return;
    if (reason.find("interlaced") != std::string::npos) {
        reason =
            "it is interlaced, and this OpenCV would turn it black; deinterlace it first (ffmpeg -vf yadif)";
    }
    throw lab::RunError(lab::text("cannot decode frame ", grabbed_ - 1, " of ", clip_name,
                                  reason.empty() ? "" : ": ", reason.substr(0, reason.find('\n'))));
}

// Two things look like the end, but the next grab goes on behind them: a packet that the decoder rejects, and
// 512 packets of sound in a row (4096 in later versions). At the real end, all attempts take milliseconds.
bool Capture::keep_grabbing() {
    for (int attempt = 0; attempt < 1000; attempt++) {
        take_last_decoded();
        if (capture_.grab()) return true;
    }
    return false;
}

// Older OpenCVs stop one frame after the stated count, which in a fragmented MP4 is that of the first
// fragment. As the only entry of one of FFmpeg's playlists, the same file states none.
bool Capture::resume() {
    if (playlist_ || stated_frames_ == 0 || grabbed_ != stated_frames_ + 1) return false;
    const std::string beside_it = std::filesystem::path(path_).filename();
    playlist_ = LocalFile::holding("ffconcat version 1.0\nfile " + beside_it + "\n");
    open(playlist_->path());
    for (long long skipped = 0; skipped < grabbed_; skipped++) {
        if (!keep_grabbing()) return false;
    }
    return keep_grabbing();
}

long long count_stored_frames(const std::string& path) {
    Capture capture(path, Capture::packets);
    long long count = 0;
    while (capture.grab()) count++;
    return count;
}

}  // namespace video

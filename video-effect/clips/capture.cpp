#include "capture.h"

#include <dlfcn.h>

#include <cstdarg>
#include <cstdlib>
#include <filesystem>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/videoio/registry.hpp>

namespace video {
namespace {

constexpr const char* quiet = "-8";

// Before main, since setenv is not safe once there are threads.
[[maybe_unused]] const int variable_is_set = setenv("OPENCV_FFMPEG_LOGLEVEL", quiet, 0);

// Whoever sets OpenCV's variables still gets the logs.
void silence_logs() {
    if (std::getenv("OPENCV_LOG_LEVEL") == nullptr) {
        cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    }
    // OpenCV 4.5.2 does not know the variable, so its FFmpeg is told directly.
    using Logger = void (*)(void*, int, const char*, va_list);
    const auto set_logger = reinterpret_cast<void (*)(Logger)>(dlsym(RTLD_DEFAULT, "av_log_set_callback"));
    const char* const level = std::getenv("OPENCV_FFMPEG_LOGLEVEL");
    if (set_logger != nullptr && level != nullptr && level == std::string(quiet)) {
        set_logger([](void*, int, const char*, va_list) {});
    }
}

}  // namespace

int opencv_backend() {
    static const int backend = [] {
        silence_logs();
        return cv::videoio_registry::hasBackend(cv::CAP_FFMPEG) ? cv::CAP_FFMPEG : cv::CAP_GSTREAMER;
    }();
    return backend;
}

Capture::Capture(std::string path, Mode mode) : path_(std::move(path)), mode_(mode) {
    open(path_);
    const double stated = get(cv::CAP_PROP_FRAME_COUNT);
    if (stated >= 1 && stated < 1e12) stated_frames_ = std::llround(stated);
}

void Capture::open(const std::string& path) {
    if (!capture_.open(path, opencv_backend())) return;
    capture_.set(cv::CAP_PROP_ORIENTATION_AUTO, 0);
    if (mode_ == packets) capture_.set(cv::CAP_PROP_FORMAT, -1);
}

bool Capture::grab() {
    if (!keep_grabbing() && !resume()) return false;
    grabbed_++;
    return true;
}

// For a clip with no starting time, OpenCV subtracts the number that stands for "none".
// And for a first frame it may give the time of decoding, which lies before the start.
double Capture::seconds() const {
    const double given = get(cv::CAP_PROP_POS_MSEC) / 1000;
    return given > 0 && given < 1e9 ? given : 0;
}

// Two things look like the end, but the next grab goes on behind them: a packet that the decoder rejects, and
// 512 packets of sound in a row (4096 in later versions). At the real end, all attempts take milliseconds.
bool Capture::keep_grabbing() {
    for (int attempt = 0; attempt < 1000; attempt++) {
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

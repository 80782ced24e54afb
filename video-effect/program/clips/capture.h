// cv::VideoCapture, made quiet, and made to read on past damage and past the frame count that a clip states.
#pragma once

#include <opencv2/videoio.hpp>
#include <optional>

#include "decoded.h"
#include "local_file.h"

static_assert(CV_VERSION_MAJOR * 100 + CV_VERSION_MINOR >= 405, "video-effect needs OpenCV 4.5 or later");

namespace video {

// FFmpeg, unless OpenCV was built without it. It also silences both: their logs would repeat our one message.
int opencv_backend();

// Quiet, unless OPENCV_FFMPEG_LOGLEVEL asks for more.
int ffmpeg_log_level();

// OpenCV 4.13 with FFmpeg 8 decodes by a clip's own matrix and range. Earlier ones take all YUV for BT.601.
bool opencv_follows_colour_tags();

// Whether a decoder has logged an error. That is the only sign of a frame that is decoded in part.
bool decoder_met_damage();

class Capture {
  public:
    // `packets` does not decode, which is many times quicker.
    enum Mode { frames, packets };

    // `path` is a LocalFile's. If it does not open, grab() finds nothing.
    Capture(std::string path, Mode mode);

    bool grab();

    // The frame just grabbed, in BGR, or the packet. Throws a RunError if OpenCV cannot convert it,
    // as when it is of another size than the first.
    void retrieve(cv::Mat& frame, const std::string& clip_name);

    double get(int property) const { return capture_.get(property); }

    // 0 if the clip states nothing that makes sense.
    long long stated_frames() const { return stated_frames_; }

    // Of the frame just grabbed. Some versions of OpenCV give 0 for the last few.
    double seconds() const { return seconds_; }

  private:
    void open(const std::string& path);
    bool keep_grabbing();
    bool resume();
    void require_like_the_first(const std::string& clip_name) const;

    std::string path_;
    Mode mode_;
    std::optional<LocalFile> playlist_;
    cv::VideoCapture capture_;
    long long stated_frames_ = 0, grabbed_ = 0;
    double seconds_ = 0;
    std::optional<Decoded> first_, latest_;
};

long long count_stored_frames(const std::string& path);

}  // namespace video

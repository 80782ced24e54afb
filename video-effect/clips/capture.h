// cv::VideoCapture, made quiet, and made to read on past damage and past the frame count that a clip states.
#pragma once

#include <opencv2/videoio.hpp>
#include <optional>

#include "local_file.h"

namespace video {

// FFmpeg, unless OpenCV was built without it. It also silences both: their logs would repeat our one message.
int opencv_backend();

class Capture {
  public:
    // `packets` only counts, which is many times quicker than decoding.
    enum Mode { frames, packets };

    // `path` is a LocalFile's. If it does not open, grab() finds nothing.
    Capture(std::string path, Mode mode);

    bool grab();
    bool retrieve(cv::Mat& frame) { return capture_.retrieve(frame); }
    double get(int property) const { return capture_.get(property); }

    // 0 if the clip states nothing that makes sense.
    long long stated_frames() const { return stated_frames_; }

    // Of the frame just grabbed. Some versions of OpenCV give 0 for the last few.
    double seconds() const;

  private:
    void open(const std::string& path);
    bool keep_grabbing();
    bool resume();

    std::string path_;
    Mode mode_;
    std::optional<LocalFile> playlist_;
    cv::VideoCapture capture_;
    long long stated_frames_ = 0, grabbed_ = 0;
};

long long count_stored_frames(const std::string& path);

}  // namespace video

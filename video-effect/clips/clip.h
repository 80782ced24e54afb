// What is known about a clip before it is read.
#pragma once

#include <string>

#include "../frames.h"
#include "container.h"

namespace video {

struct Clip {
    std::string name, path;         // for messages, and for opening it again
    FrameShape shape;               // turned as a player shows it
    int pixel_width, pixel_height;  // the shape of one pixel
    double rate;                    // frames a second, as stated
    long long stated_frames;        // 0 if it states none; never to be trusted
    Container container;
};

// Decoder and encoder together hold about this many frames at the least.
constexpr int least_frames_in_codecs = 40;

// Tells whether frames come at a constant rate, from their times.
class RateCheck {
  public:
    explicit RateCheck(double rate) : rate_(rate) {}

    // A time that does not follow the one before is one that OpenCV did not know.
    void add(double time) {
        if (frames_ == 0) first_ = time;
        if (frames_ == 0 || time > last_) {
            last_ = time;
            frames_to_last_ = frames_;
            // Matroska rounds times to milliseconds.
            varies_ |= std::abs(time - first_ - double(frames_) / rate_) > 0.5 / rate_ + 0.001;
        }
        frames_++;
    }

    long long frames() const { return frames_; }
    bool varies() const { return varies_; }
    double average_rate() const {
        return frames_to_last_ > 0 ? double(frames_to_last_) / (last_ - first_) : rate_;
    }

  private:
    double rate_, first_ = 0, last_ = 0;
    long long frames_ = 0, frames_to_last_ = 0;
    bool varies_ = false;
};

}  // namespace video

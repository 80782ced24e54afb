#include <cerrno>
#include <cstring>

#include "capture.h"
#include "common/base/errors.h"
#include "writer.h"

namespace video {
namespace {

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
    double seconds_seen() const { return last_ - first_; }
    double average_rate() const {
        return frames_to_last_ > 0 ? double(frames_to_last_) / seconds_seen() : rate_;
    }

  private:
    double rate_, first_ = 0, last_ = 0;
    long long frames_ = 0, frames_to_last_ = 0;
    bool varies_ = false;
};

int fourcc_of(Codec codec) {
    const char* const tag = codec == Codec::mp4v ? "mp4v" : codec == Codec::h264 ? "avc1" : "FFV1";
    return cv::VideoWriter::fourcc(tag[0], tag[1], tag[2], tag[3]);
}

// The constant rate that gives the clip's duration. Where a container does not count its frames, OpenCV
// states duration * rate in their place. Only a clip whose figures disagree has to be decoded for its times.
double constant_rate(const Clip& clip, long long stored_frames) {
    const double in_header = clip.container.video_seconds;
    const double seconds = in_header > 0 ? in_header : double(clip.stated_frames) / clip.rate;
    if (std::abs(seconds * clip.rate - double(stored_frames)) < 0.9) return clip.rate;
    Capture capture(clip.path, Capture::frames);
    RateCheck check(clip.rate);
    constexpr int frames_to_show_a_time = 50;  // a bare stream has none at all
    while ((check.frames() < frames_to_show_a_time || check.seconds_seen() > 0) && capture.grab()) {
        check.add(capture.seconds());
    }
    if (!check.varies()) return clip.rate;
    const bool seconds_are_true = seconds > check.seconds_seen() && !clip.container.is_cut_short;
    return seconds_are_true ? double(check.frames()) / seconds : check.average_rate();
}

// OpenCV writes a rate as a decimal fraction, and MPEG-4 takes no numerator above 65535.
double encodable_rate(double rate) {
    for (const double denominator : {1000.0, 100.0, 10.0, 1.0}) {
        const double numerator = std::max(std::round(rate * denominator), 2.0);
        if (numerator <= 65535) return numerator / denominator;
    }
    return 65535;
}

void note_loss(const std::string& what) {
    lab::note(lab::text("OpenCV's writer ", what, "; ",
                        ffmpeg_version().empty() ? "a build with FFmpeg's libraries" : "--writer ffmpeg",
                        " does not"));
}

class OpenCvWriter : public Writer {
  public:
    OpenCvWriter(lab::OutputFile& output, const Clip& clip, const Format& format)
        : name_(output.path()),
          path_(output.scratch_path(format.extension)),
          clip_(clip),
          size_(clip.shape.width / 2 * 2, clip.shape.height / 2 * 2),
          stored_frames_(count_stored_frames(clip.path)),
          rate_(constant_rate(clip, stored_frames_)),
          check_(rate_) {
        if (size_.empty() ||
            !writer_.open(path_, opencv_backend(), fourcc_of(format.codec), encodable_rate(rate_), size_)) {
            throw lab::RunError(lab::text("cannot write ", name_, ": OpenCV has no ", name_of(format.codec),
                                          " encoder for frames of ", clip.shape.width, "x",
                                          clip.shape.height));
        }
        if (clip.container.has_sound.value_or(true)) {
            note_loss(clip.container.has_sound ? "drops the sound" : "drops the sound, if there is any");
        }
        if (clip.container.has_subtitles) note_loss("drops the subtitles");
        if (clip.container.has_chapters) note_loss("drops the chapters");
        if (clip.container.has_title) note_loss("drops the title");
        if (clip.container.has_colour_tags) note_loss("drops the colour tags");
        if (size_ != cv::Size(clip.shape.width, clip.shape.height)) {
            note_loss(lab::text("crops the odd size to ", size_.width, "x", size_.height));
        }
        if (clip.pixel_width != clip.pixel_height) {
            note_loss(lab::text("makes the ", clip.pixel_width, ":", clip.pixel_height, " pixels square"));
        }
    }

    void write(const uint8_t* frames, const std::vector<double>& times) override {
        for (size_t i = 0; i < times.size(); i++) {
            check_.add(times[i]);
            auto* const pixels = const_cast<uint8_t*>(frames + i * clip_.shape.bytes());
            watching_the_disk([&] { writer_.write(cv::Mat(size_, CV_8UC3, pixels, clip_.shape.pitch())); });
        }
    }

    void finish() override {
        watching_the_disk([&] { writer_.release(); });
        const LocalFile written(path_);
        Capture capture(written.path(), Capture::packets);
        long long found = 0;
        while (capture.grab()) found++;
        if (found != check_.frames()) {
            throw lab::RunError(lab::text("cannot write ", name_, ": only ", found, " of its ",
                                          check_.frames(), " frames can be read back; the disk may be full"));
        }
        const double rate = capture.get(cv::CAP_PROP_FPS);
        if (check_.varies() || std::abs(rate - rate_) > 0.002 * rate_) {
            note_loss(lab::text("changes the timing to a constant ", rate, " frames a second"));
        }
        if (stored_frames_ > found && !clip_.container.is_cut_short) {
            lab::note(lab::text(clip_.name, " stores ", stored_frames_, " frames, but ",
                                stored_frames_ - found, " are damaged or trimmed away"));
        }
    }

  private:
    // OpenCV reports no errors, but a write that failed leaves its cause in errno.
    template <class Step>
    void watching_the_disk(const Step& step) const {
        errno = 0;
        step();
        if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO) {
            throw lab::RunError(lab::text("cannot write ", name_, ": ", std::strerror(errno)));
        }
    }

    std::string name_, path_;
    Clip clip_;
    cv::Size size_;
    long long stored_frames_;
    double rate_;
    RateCheck check_;
    cv::VideoWriter writer_;
};

}  // namespace

std::unique_ptr<Writer> make_opencv_writer(lab::OutputFile& output, const Clip& clip, const Format& format) {
    return std::make_unique<OpenCvWriter>(output, clip, format);
}

std::string opencv_version() { return cv::getVersionString(); }

}  // namespace video

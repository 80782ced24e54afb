#include "reader.h"

#include <fstream>

#include "capture.h"
#include "common/base/errors.h"

namespace video {
namespace {

// OpenCV 4.6 alone gives the angle the other way round.
std::array<double, 4> matrix_from_opencv(const Capture& capture) {
    const int clockwise = CV_VERSION_MAJOR == 4 && CV_VERSION_MINOR == 6 ? -1 : 1;
    const double angle = clockwise * capture.get(cv::CAP_PROP_ORIENTATION_META) * CV_PI / 180;
    return {std::cos(angle), std::sin(angle), -std::sin(angle), std::cos(angle)};
}

Turn find_turn(const Clip& clip, const Capture& capture) {
    const auto [a, b, c, d] = clip.container.display_matrix.value_or(matrix_from_opencv(capture));
    if (std::min(std::abs(a), std::abs(b)) > 0.02 * std::max(std::abs(a), std::abs(b))) {
        lab::note(clip.name + " is tagged with a slanted rotation; the nearest right angle is used");
    }
    if (std::abs(b) > std::abs(a)) return {true, c < 0, b < 0};
    return {false, a < 0, d < 0};
}

// FFmpeg's tags for planar formats of more than 8 bits end with the depth, as "Y3\x0b\x0a" does.
void mention_depth(const Clip& clip, const Capture& capture) {
    const auto tag = uint32_t(int64_t(capture.get(cv::CAP_PROP_CODEC_PIXEL_FORMAT)));
    const uint32_t family = tag & 0xff, bits = tag >> 24;
    if ((family == 'Y' || family == 'G') && bits > 8 && bits <= 16) {
        lab::note(lab::text(clip.name, " has ", bits, " bits a channel, and the output has 8"));
    }
}

double find_rate(const Clip& clip, const Capture& capture) {
    const double rate = capture.get(cv::CAP_PROP_FPS);
    if (rate > 0 && std::isfinite(rate)) return rate;
    lab::note(clip.name + " states no frame rate, so 25 a second is assumed");
    return 25;
}

}  // namespace

void Turn::apply(const uint8_t* stored, size_t stored_pitch, uint8_t* shown, FrameShape shown_shape) const {
    cv::Mat to(shown_shape.height, shown_shape.width, CV_8UC3, shown, shown_shape.pitch());
    const cv::Size size = transposes ? cv::Size(to.rows, to.cols) : to.size();
    const cv::Mat from(size, CV_8UC3, const_cast<uint8_t*>(stored), stored_pitch);
    if (transposes) {
        cv::transpose(from, to);
    } else {
        from.copyTo(to);
    }
    if (flips_x || flips_y) cv::flip(to, to, flips_x && flips_y ? -1 : int(flips_x));
}

void mention_damage(const Clip& clip) {
    if (decoder_met_damage() && !clip.container.is_cut_short) {
        lab::note(clip.name +
                  " is damaged or cut short: the decoder met errors, so a frame may be incomplete");
    }
}

void refuse_new_size(const std::string& clip_name, int width, int height, long long frame) {
    throw lab::RunError(lab::text(clip_name, " changes its size to ", width, "x", height, " at frame ", frame,
                                  "; scale it to one size first"));
}

struct OpenCvReader::State {
    explicit State(const LocalFile& file) : capture(file.path(), Capture::frames) {}

    Capture capture;
    Clip clip{};
    cv::Mat stored;  // the first frame, and later those that need turning
    cv::Size stored_size;
    long long frame = -1;  // the one that was read or skipped last
};

OpenCvReader::OpenCvReader(const LocalFile& file) : state_(std::make_unique<State>(file)) {
    auto& [capture, clip, stored, stored_size, frame] = *state_;
    clip.name = file.name();
    clip.path = file.path();
    std::ifstream bytes(clip.path, std::ios::binary);
    clip.container = read_container(bytes);
    if (!capture.grab()) {
        throw lab::RunError(lab::text("cannot read ", clip.name, ": ",
                                      clip.container.is_cut_short
                                          ? "it is cut short, and no frame of it can be decoded"
                                          : "it is not a video, or not one that this OpenCV can decode"));
    }
    capture.retrieve(stored, clip.name);
    if (clip.container.is_cut_short) lab::note(clip.name + " is cut short; the frames that it has are used");
    mention_depth(clip, capture);

    stored_size = stored.size();
    clip.shape = {stored.cols, stored.rows};
    clip.pixel_width = int(capture.get(cv::CAP_PROP_SAR_NUM));
    clip.pixel_height = int(capture.get(cv::CAP_PROP_SAR_DEN));
    if (clip.pixel_width <= 0 || clip.pixel_height <= 0) clip.pixel_width = clip.pixel_height = 1;
    clip.rate = find_rate(clip, capture);
    clip.stated_frames = capture.stated_frames();
    clip.turn = find_turn(clip, capture);
    if (clip.turn.transposes) {
        std::swap(clip.shape.width, clip.shape.height);
        std::swap(clip.pixel_width, clip.pixel_height);
    }
}

OpenCvReader::~OpenCvReader() = default;

const Clip& OpenCvReader::clip() const { return state_->clip; }

// The constructor has grabbed frame 0.
bool OpenCvReader::advance() { return ++state_->frame == 0 || state_->capture.grab(); }

void OpenCvReader::skip(long long frames) {
    while (frames > 0 && advance()) frames--;
}

std::vector<double> OpenCvReader::read(uint8_t* frames, size_t most) {
    auto& [capture, clip, stored, stored_size, frame] = *state_;
    std::vector<double> times;
    while (times.size() < most && advance()) {
        uint8_t* const pixels = frames + times.size() * clip.shape.bytes();
        cv::Mat shown(clip.shape.height, clip.shape.width, CV_8UC3, pixels, clip.shape.pitch());
        const bool goes_straight = frame > 0 && !clip.turn.changes_anything();
        cv::Mat& decoded = goes_straight ? shown : stored;
        if (frame > 0) capture.retrieve(decoded, clip.name);
        if (decoded.size() != stored_size) refuse_new_size(clip.name, decoded.cols, decoded.rows, frame);
        if (!goes_straight) clip.turn.apply(stored.data, stored.step, pixels, clip.shape);
        times.push_back(capture.seconds());
    }
    return times;
}

}  // namespace video

#include "reader.h"

#include <fstream>

#include "capture.h"
#include "common/base/errors.h"

namespace video {
namespace {

struct Turn {
    bool transposes = false, flips_x = false, flips_y = false;  // in this order

    bool changes_anything() const { return transposes || flips_x || flips_y; }

    void apply(const cv::Mat& stored, cv::Mat& shown) const {
        if (transposes) {
            cv::transpose(stored, shown);
        } else {
            stored.copyTo(shown);
        }
        if (flips_x || flips_y) cv::flip(shown, shown, flips_x && flips_y ? -1 : int(flips_x));
    }
};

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

struct Reader::State {
    explicit State(const LocalFile& file) : capture(file.path(), Capture::frames) {}

    Capture capture;
    Clip clip{};
    Turn turn;
    cv::Mat stored;  // the first frame, and later those that need turning
    cv::Size stored_size;
    long long frames = 0;
};

Reader::Reader(const LocalFile& file) : state_(std::make_unique<State>(file)) {
    auto& [capture, clip, turn, stored, stored_size, frames] = *state_;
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
    turn = find_turn(clip, capture);
    if (turn.transposes) {
        std::swap(clip.shape.width, clip.shape.height);
        std::swap(clip.pixel_width, clip.pixel_height);
    }
}

Reader::~Reader() = default;

const Clip& Reader::clip() const { return state_->clip; }

std::optional<double> Reader::read(uint8_t* frame) {
    auto& [capture, clip, turn, stored, stored_size, frames] = *state_;
    cv::Mat shown(clip.shape.height, clip.shape.width, CV_8UC3, frame, clip.shape.pitch());
    const bool goes_straight = frames > 0 && !turn.changes_anything();
    if (frames > 0) {
        if (!capture.grab()) return std::nullopt;
        cv::Mat& decoded = goes_straight ? shown : stored;
        capture.retrieve(decoded, clip.name);
        if (decoded.size() != stored_size) {
            throw lab::RunError(lab::text(clip.name, " changes its size to ", decoded.cols, "x", decoded.rows,
                                          " at frame ", frames, "; scale it to one size first"));
        }
    }
    if (!goes_straight) turn.apply(stored, shown);
    frames++;
    return capture.seconds();
}

}  // namespace video

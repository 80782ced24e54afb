// Between YUV and BGR, and the tags that say how.
#pragma once

#include "../clips/clip.h"
#include "av.h"

namespace video {

// What the output is tagged with.
struct Colours {
    Colours(const Clip& clip, const AVCodecParameters& source);

    AVColorPrimaries primaries;
    AVColorTransferCharacteristic transfer;
    AVColorSpace matrix;
};

// Whether the stream comes out wrong if it is read by its pixel format alone, as limited-range BT.601.
bool needs_colour_tags(const AVCodecParameters& stream);

// swscale works on whole vectors of pixels, so rows of other widths need spare bytes behind them.
inline bool has_whole_vectors(FrameShape shape) { return shape.width % 32 == 0; }

// Not for several threads.
class Converter {
  public:
    void to_bgr(const AVFrame& from, const AVCodecParameters& tags, uint8_t* bgr, int pitch);
    void from_bgr(const uint8_t* bgr, int pitch, const Colours& colours, AVFrame& to);

  private:
    void prepare(const AVFrame& size, int from_format, int to_format, int flags);
    void use_matrix(AVColorSpace matrix, bool from_full_range);

    std::unique_ptr<SwsContext, void (*)(SwsContext*)> context_{nullptr, sws_freeContext};
    int from_format_ = AV_PIX_FMT_NONE;
};

}  // namespace video

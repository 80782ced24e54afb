// One encoder. Its timestamps are frame numbers: the real times are the muxer's business.
#pragma once

#include <vector>

#include "../clips/writer.h"
#include "colours.h"

namespace video {

// The distance between key frames of MPEG-4 and FFV1, as in OpenCV's writer.
constexpr int group_frames = 12;

using Packets = std::vector<av::Packet>;

class Encoder {
  public:
    Encoder(const Clip& clip, const Format& format, const Colours& colours);

    const AVCodecContext& context() const { return *context_; }

    // Appends the packets that are ready. A null frame ends the stream.
    void encode(const AVFrame* frame, Packets& packets);

  private:
    av::Context context_;
};

}  // namespace video

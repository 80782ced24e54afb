// One encoder. Its timestamps are frame numbers: the real times are the muxer's business.
#pragma once

#include <vector>

#include "../clips/writer.h"
#include "av.h"

namespace video {

// The distance between key frames of MPEG-4 and FFV1, as in OpenCV's writer.
constexpr int group_frames = 12;

using Packets = std::vector<av::Packet>;

class Encoder {
  public:
    // `source` has the input's colour tags.
    Encoder(const Clip& clip, const Format& format, const AVCodecParameters& source);

    const AVCodecContext& context() const { return *context_; }

    // Appends the packets that are ready. A null frame ends the stream.
    void encode(const AVFrame* frame, Packets& packets);

  private:
    av::Context context_;
};

// From BGR to what an encoder takes. Not for several threads.
class Converter {
  public:
    explicit Converter(const AVCodecContext& encoder);
    void convert(const AVFrame& from, AVFrame& to) const;

  private:
    std::unique_ptr<SwsContext, void (*)(SwsContext*)> context_;
};

}  // namespace video

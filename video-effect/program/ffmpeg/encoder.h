// One encoder. Its timestamps are frame numbers: the real times are the muxer's business.
#pragma once

#include <vector>

#include "../clips/writer.h"
#include "av.h"

namespace video {

// The distance between key frames of MPEG-4 and FFV1, as in OpenCV's writer.
constexpr int group_frames = 12;

using Packets = std::vector<av::Packet>;

// What the output is tagged with.
struct Colours {
    Colours(const Clip& clip, const AVCodecParameters& source);

    AVColorPrimaries primaries;
    AVColorTransferCharacteristic transfer;
    AVColorSpace matrix;
    int opencv_matrix = SWS_CS_ITU601;  // the one that OpenCV decodes by, whatever the tag says
};

class Encoder {
  public:
    Encoder(const Clip& clip, const Format& format, const Colours& colours);

    const AVCodecContext& context() const { return *context_; }

    // Appends the packets that are ready. A null frame ends the stream.
    void encode(const AVFrame* frame, Packets& packets);

  private:
    av::Context context_;
};

// From BGR to what an encoder takes. Not for several threads.
class Converter {
  public:
    Converter(const AVCodecContext& encoder, const Colours& colours);
    void convert(const AVFrame& from, AVFrame& to) const;

  private:
    std::unique_ptr<SwsContext, void (*)(SwsContext*)> context_;
};

}  // namespace video

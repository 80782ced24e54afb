// The output file: our pictures at the input's times, and between them the input's sound and subtitles.
#pragma once

#include "../clips/writer.h"
#include "source.h"

namespace video {

class Muxer {
  public:
    Muxer(lab::OutputFile& output, const Clip& clip, const Format& format, const AVCodecContext& encoder,
          Source& source);

    // Each frame's time, from the reader, must come before its packet.
    void add_frame(double seconds);

    // In decoding order, with frame numbers for timestamps.
    void write(AVPacket& picture);

    void finish();

  private:
    struct Copy {
        AVStream* stream;
        int64_t shift = 0, last = INT64_MIN, end = 0;  // in its time base
    };

    struct FrameTime {
        int64_t in_source;
        Source::Span span;  // in the output's time base
    };

    void add_video(const AVCodecContext& encoder, const Format& format);
    void add_other_streams(const Format& format);
    void add_colour_tags(const Format& format);
    void add_chapters(const Format& format);
    void note_loss(const std::string& what, const Format& format, bool mkv_can) const;
    int64_t from_source(int64_t time, AVRational source_base, AVRational base) const;
    void copy_packets(std::optional<int64_t> until);

    const Clip clip_;
    const std::string failure_;
    Source& source_;
    av::Output file_;
    AVStream* video_ = nullptr;
    std::map<int, Copy> copies_;          // by the input's stream
    std::map<int64_t, FrameTime> times_;  // by frame number, of those still needed
    int64_t frames_ = 0, first_start_ = 0, last_start_ = 0;
    bool snaps_to_rate_ = false, is_retimed_ = false;
};

}  // namespace video

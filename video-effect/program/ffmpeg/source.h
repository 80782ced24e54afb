// The input once more, without decoding it: for the frames' exact times, and for the sound and the subtitles.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "../clips/clip.h"
#include "av.h"

namespace video {

// The clip, opened by FFmpeg.
struct Input {
    explicit Input(const Clip& clip);

    std::string failure;  // how a message about it starts
    av::Owner<AVFormatContext, avformat_close_input> file;
    AVStream* video = nullptr;
};

class Source {
  public:
    explicit Source(const Clip& clip);

    const AVFormatContext& file() const { return *input_.file; }
    const AVStream& video() const { return *input_.video; }

    // The rate on whose grid the frames lie.
    AVRational base_rate() const;

    // The packets of these streams are held for next_packet().
    void keep(int stream) { kept_.insert(stream); }

    struct Span {
        int64_t start, duration;  // in the video stream's time base
    };

    // Call it for each frame in turn, with the reader's time. Where that is unknown, the packets tell.
    Span place_frame(double seconds);

    // The next kept packet, if it is due by `time` of the video stream; without a time, up to the end. Else
    // null.
    av::Packet next_packet(std::optional<int64_t> time);

    // Once all packets are taken: how many pictures the decoder did not give.
    long long lost_frames() const { return stored_ - placed_; }

  private:
    bool read_packet();
    void require_same_size(const AVPacket& key_frame);

    std::string name_;
    Input input_;
    av::Context parsed_;
    std::unique_ptr<AVCodecParserContext, void (*)(AVCodecParserContext*)> parser_{nullptr, av_parser_close};
    std::pair<int, int> size_{0, 0};
    double ticks_per_frame_;
    std::set<int> kept_;
    std::deque<av::Packet> waiting_;
    std::map<int64_t, int64_t> coming_;  // start and duration of the pictures not yet placed
    long long stored_ = 0, placed_ = 0;
    int64_t last_start_ = 0;
    bool ended_ = false;
};

}  // namespace video

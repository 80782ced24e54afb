// The limit of the whole command: libavcodec decodes the footage on all cores, and nothing else is done.
#include "parts.h"

#ifdef HAS_FFMPEG

#include "../program/ffmpeg/av.h"
#include "common/base/clock.h"
#include "common/base/parallel.h"
#include "common/bench/bench.h"

namespace video {

std::optional<double> time_decoding_alone(const std::string& path, int frames) {
    const std::string failure = "FFmpeg cannot decode the footage";
    const lab::Stopwatch watch;
    AVFormatContext* opened = nullptr;
    av::check(avformat_open_input(&opened, path.c_str(), nullptr, nullptr), failure);
    const av::Owner<AVFormatContext, avformat_close_input> file(opened);
    av::check(avformat_find_stream_info(opened, nullptr), failure);
    const AVCodecParameters* const stream = opened->streams[0]->codecpar;  // the footage has no other
    const av::Context decoder(av::allocated(avcodec_alloc_context3(nullptr)));
    av::check(avcodec_parameters_to_context(decoder.get(), stream), failure);
    decoder->thread_count = lab::usable_cores();
    av::check(avcodec_open2(decoder.get(), avcodec_find_decoder(stream->codec_id), nullptr), failure);

    const av::Frame frame(av::allocated(av_frame_alloc()));
    int decoded = 0;
    for (bool more = true; more;) {
        const av::Packet packet = av::new_packet();
        more = av_read_frame(opened, packet.get()) >= 0;
        av::check(avcodec_send_packet(decoder.get(), more ? packet.get() : nullptr), failure);
        while (avcodec_receive_frame(decoder.get(), frame.get()) >= 0) decoded++;
    }
    lab::bench::require_correct(decoded == frames, "libavcodec");
    return watch.seconds();
}

}  // namespace video

#else

std::optional<double> video::time_decoding_alone(const std::string&, int) { return std::nullopt; }

#endif

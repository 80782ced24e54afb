#include "encoder.h"

#include "common/base/parallel.h"

namespace video {
namespace {

const AVCodec* find_encoder(Codec codec) {
    const AVCodec* found = codec == Codec::h264 ? avcodec_find_encoder_by_name("libx264") : nullptr;
    const AVCodecID id = codec == Codec::mp4v   ? AV_CODEC_ID_MPEG4
                         : codec == Codec::h264 ? AV_CODEC_ID_H264
                                                : AV_CODEC_ID_FFV1;
    if (found == nullptr) found = avcodec_find_encoder(id);
    if (found == nullptr) throw lab::RunError(lab::text("this FFmpeg has no ", name_of(codec), " encoder"));
    return found;
}

}  // namespace

Encoder::Encoder(const Clip& clip, const Format& format, const Colours& colours) {
    const AVCodec* const codec = find_encoder(format.codec);
    context_.reset(av::allocated(avcodec_alloc_context3(codec)));
    AVCodecContext& context = *context_;
    context.width = clip.shape.width;
    context.height = clip.shape.height;
    context.sample_aspect_ratio = {clip.pixel_width, clip.pixel_height};
    // MPEG-4 counts time in 16 bits, and spends a bit on each second between two frames.
    context.framerate = av_d2q(std::clamp(clip.rate, 1.0, 65535.0), 65535);
    context.time_base = av_inv_q(context.framerate);
    context.pix_fmt = format.codec == Codec::ffv1 ? AV_PIX_FMT_0RGB32 : AV_PIX_FMT_YUV420P;
    if (format.extension != ".avi") context.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;

    if (format.codec == Codec::h264) {
        if (context.width % 2 != 0 || context.height % 2 != 0) context.pix_fmt = AV_PIX_FMT_YUV444P;
        context.thread_count = std::min(lab::usable_cores() * 3 / 2, 32);  // x264's own rule
    } else {
        context.gop_size = group_frames;
        context.thread_count = 1;
        if (format.codec == Codec::mp4v) context.flags |= AV_CODEC_FLAG_QSCALE;
    }
    context.color_primaries = colours.primaries;
    context.color_trc = colours.transfer;
    if (format.codec != Codec::ffv1) context.colorspace = colours.matrix;
    av::check(avcodec_open2(&context, codec, nullptr),
              lab::text("FFmpeg's ", codec->name, " encoder refuses frames of ", context.width, "x",
                        context.height));
}

void Encoder::encode(const AVFrame* frame, Packets& packets) {
    av::check(avcodec_send_frame(context_.get(), frame), "cannot encode a frame");
    while (true) {
        av::Packet packet = av::new_packet();
        const int status = avcodec_receive_packet(context_.get(), packet.get());
        if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return;
        av::check(status, "cannot encode a frame");
        packets.push_back(std::move(packet));
    }
}

}  // namespace video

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

bool is_odd(int width, int height) { return width % 2 != 0 || height % 2 != 0; }

// OpenCV takes all YUV for BT.601, and we convert back by the same matrix. So the input's tag stays true.
void tag_colours(AVCodecContext& context, const AVCodecParameters& source) {
    const AVPixFmtDescriptor* const stored = av_pix_fmt_desc_get(AVPixelFormat(source.format));
    const bool was_rgb =
        stored != nullptr && (stored->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
    context.color_primaries = source.color_primaries;
    context.color_trc = source.color_trc;
    if (context.pix_fmt == AV_PIX_FMT_0RGB32) return;
    context.colorspace = was_rgb ? AVCOL_SPC_SMPTE170M : source.color_space;
}

}  // namespace

Encoder::Encoder(const Clip& clip, const Format& format, const AVCodecParameters& source) {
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
        if (is_odd(context.width, context.height)) context.pix_fmt = AV_PIX_FMT_YUV444P;
        context.thread_count = std::min(lab::usable_cores() * 3 / 2, 32);  // x264's own rule
    } else {
        context.gop_size = group_frames;
        context.thread_count = 1;
        if (format.codec == Codec::mp4v) context.flags |= AV_CODEC_FLAG_QSCALE;
    }
    tag_colours(context, source);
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

// swscale's quickest path is for even sizes only.
Converter::Converter(const AVCodecContext& encoder)
    : context_(
          av::allocated(sws_getContext(
              encoder.width, encoder.height, AV_PIX_FMT_BGR24, encoder.width, encoder.height, encoder.pix_fmt,
              SWS_BICUBIC | (is_odd(encoder.width, encoder.height) ? SWS_ACCURATE_RND : 0), nullptr, nullptr,
              nullptr)),
          sws_freeContext) {}

void Converter::convert(const AVFrame& from, AVFrame& to) const {
    av::check(sws_scale(context_.get(), from.data, from.linesize, 0, from.height, to.data, to.linesize),
              "cannot convert a frame's colours");
    to.pts = from.pts;
}

}  // namespace video

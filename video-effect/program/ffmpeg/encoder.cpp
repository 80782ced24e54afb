#include "encoder.h"

#include "../clips/capture.h"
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

}  // namespace

// We convert back by the matrix that OpenCV used, right or wrong. So the input's tag stays true.
Colours::Colours(const Clip& clip, const AVCodecParameters& source)
    : primaries(source.color_primaries), transfer(source.color_trc), matrix(source.color_space) {
    const AVPixFmtDescriptor* const stored = av_pix_fmt_desc_get(AVPixelFormat(source.format));
    if (stored != nullptr && (stored->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0) {
        matrix = AVCOL_SPC_SMPTE170M;
    }
    // The conversion that follows the tags also brings wide gamuts and HDR down to BT.709.
    const bool is_wide = primaries >= AVCOL_PRI_FILM;
    const bool is_hdr = transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67;
    if ((is_wide || is_hdr) && opencv_follows_colour_tags()) {
        lab::note(lab::text("this OpenCV converts the ", is_hdr ? "HDR" : "wide", " colours of ", clip.name,
                            " to BT.709"));
        if (is_wide) primaries = AVCOL_PRI_BT709;
        if (is_hdr) transfer = AVCOL_TRC_BT709;
        matrix = AVCOL_SPC_BT709;
    }
    // swscale numbers the matrices as the tags do.
    const int* const bt601 = sws_getCoefficients(SWS_CS_ITU601);
    const bool is_bt601 = std::equal(bt601, bt601 + 4, sws_getCoefficients(matrix));
    if (!is_bt601 && opencv_follows_colour_tags()) opencv_matrix = matrix;
}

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
        if (is_odd(context.width, context.height)) context.pix_fmt = AV_PIX_FMT_YUV444P;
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

// swscale's quickest path is for even sizes only.
Converter::Converter(const AVCodecContext& encoder, const Colours& colours)
    : context_(
          av::allocated(sws_getContext(
              encoder.width, encoder.height, AV_PIX_FMT_BGR24, encoder.width, encoder.height, encoder.pix_fmt,
              SWS_BICUBIC | (is_odd(encoder.width, encoder.height) ? SWS_ACCURATE_RND : 0), nullptr, nullptr,
              nullptr)),
          sws_freeContext) {
    if (colours.opencv_matrix == SWS_CS_ITU601) return;
    const int* const matrix = sws_getCoefficients(colours.opencv_matrix);
    constexpr int full_range = 1, limited_range = 0, unchanged = 1 << 16;
    av::check(sws_setColorspaceDetails(context_.get(), matrix, full_range, matrix, limited_range, 0,
                                       unchanged, unchanged),
              "cannot convert a frame's colours");
}

void Converter::convert(const AVFrame& from, AVFrame& to) const {
    av::check(sws_scale(context_.get(), from.data, from.linesize, 0, from.height, to.data, to.linesize),
              "cannot convert a frame's colours");
    to.pts = from.pts;
}

}  // namespace video

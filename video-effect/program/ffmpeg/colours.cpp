#include "colours.h"

#include <algorithm>

#include "../clips/capture.h"

namespace video {
namespace {

const char* const cannot_convert = "cannot convert a frame's colours";

// swscale numbers the matrices as the tags do, and takes those that it does not know for BT.601.
bool is_bt601(AVColorSpace matrix) {
    const int* const bt601 = sws_getCoefficients(SWS_CS_ITU601);
    return std::equal(bt601, bt601 + 4, sws_getCoefficients(matrix));
}

bool is_rgb(int format) {
    const AVPixFmtDescriptor* const stored = av_pix_fmt_desc_get(AVPixelFormat(format));
    return stored != nullptr && (stored->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
}

bool implies_full_range(int format) {
    const AVPixFmtDescriptor* const stored = av_pix_fmt_desc_get(AVPixelFormat(format));
    return stored != nullptr &&
           (stored->nb_components < 3 || std::string(stored->name).rfind("yuvj", 0) == 0);
}

}  // namespace

Colours::Colours(const Clip& clip, const AVCodecParameters& source)
    : primaries(source.color_primaries),
      transfer(source.color_trc),
      matrix(is_rgb(source.format) ? AVCOL_SPC_SMPTE170M : source.color_space) {
    // The OpenCV that follows the tags also brings wide gamuts and HDR down to BT.709.
    const bool is_wide = primaries >= AVCOL_PRI_FILM;
    const bool is_hdr = transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67;
    if ((is_wide || is_hdr) && opencv_follows_colour_tags()) {
        lab::note(lab::text("this OpenCV converts the ", is_hdr ? "HDR" : "wide", " colours of ", clip.name,
                            " to BT.709"));
        if (is_wide) primaries = AVCOL_PRI_BT709;
        if (is_hdr) transfer = AVCOL_TRC_BT709;
        matrix = AVCOL_SPC_BT709;
    }
}

bool needs_colour_tags(const AVCodecParameters& stream) {
    if (is_rgb(stream.format)) return false;
    return !is_bt601(stream.color_space) ||
           (stream.color_range == AVCOL_RANGE_JPEG && !implies_full_range(stream.format));
}

void Converter::prepare(const AVFrame& size, int from_format, int to_format, int flags) {
    from_format_ = from_format;
    context_.reset(sws_getContext(size.width, size.height, AVPixelFormat(from_format), size.width,
                                  size.height, AVPixelFormat(to_format), flags, nullptr, nullptr, nullptr));
    if (!context_) throw lab::RunError(cannot_convert);
}

// The range of BGR is always full, and that of the YUV which we write is limited.
void Converter::use_matrix(AVColorSpace matrix, bool from_full_range) {
    const int* const table = sws_getCoefficients(matrix);
    constexpr int unchanged = 1 << 16;
    sws_setColorspaceDetails(context_.get(), table, int(from_full_range), table, 0, 0, unchanged, unchanged);
}

void Converter::to_bgr(const AVFrame& from, const AVCodecParameters& tags, uint8_t* bgr, int pitch) {
    if (from.format != from_format_) {
        prepare(from, from.format, AV_PIX_FMT_BGR24, SWS_BICUBIC);
        if (needs_colour_tags(tags)) {
            use_matrix(tags.color_space,
                       tags.color_range == AVCOL_RANGE_JPEG || implies_full_range(from.format));
        }
    }
    uint8_t* const planes[4] = {bgr};
    const int pitches[4] = {pitch};
    av::check(sws_scale(context_.get(), from.data, from.linesize, 0, from.height, planes, pitches),
              cannot_convert);
}

void Converter::from_bgr(const uint8_t* bgr, int pitch, const Colours& colours, AVFrame& to) {
    if (!context_) {
        // swscale's quickest path is for even sizes only.
        const bool is_odd = to.width % 2 != 0 || to.height % 2 != 0;
        prepare(to, AV_PIX_FMT_BGR24, to.format, SWS_BICUBIC | (is_odd ? SWS_ACCURATE_RND : 0));
        if (!is_bt601(colours.matrix)) use_matrix(colours.matrix, true);
    }
    const uint8_t* const planes[4] = {bgr};
    const int pitches[4] = {pitch};
    av::check(sws_scale(context_.get(), planes, pitches, 0, to.height, to.data, to.linesize), cannot_convert);
}

}  // namespace video

#include "muxer.h"

#include <numeric>
#include <utility>

namespace video {
namespace {

// Matroska and FLV round all times to this.
constexpr AVRational millisecond{1, 1000};

const char* muxer_name(const std::string& extension) {
    if (extension == ".mkv") return "matroska";
    return extension == ".mov" ? "mov" : extension == ".avi" ? "avi" : "mp4";
}

std::string describe(const AVStream& stream) {
    const AVMediaType type = stream.codecpar->codec_type;
    const char* const kind = type == AVMEDIA_TYPE_AUDIO      ? "sound"
                             : type == AVMEDIA_TYPE_SUBTITLE ? "subtitles"
                             : type == AVMEDIA_TYPE_VIDEO    ? "other pictures"
                                                             : "data";
    if (stream.codecpar->codec_id == AV_CODEC_ID_NONE) return kind;
    return lab::text(kind, " (", avcodec_get_name(stream.codecpar->codec_id), ")");
}

av::Output new_output(const char* muxer) {
    AVFormatContext* made = nullptr;
    av::check(avformat_alloc_output_context2(&made, nullptr, muxer, nullptr),
              lab::text("this FFmpeg cannot write ", muxer));
    av::Output file(made);
    file->flags |= AVFMT_FLAG_BITEXACT;  // no random identifiers: equal videos are equal files
    file->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;  // before FFmpeg 6, FLAC in MP4 is that
    return file;
}

AVStream* add_copy(AVFormatContext& file, const AVStream& from) {
    AVStream* const to = av::allocated(avformat_new_stream(&file, nullptr));
    av::check(avcodec_parameters_copy(to->codecpar, from.codecpar), "cannot copy a stream");
    to->codecpar->codec_tag = 0;  // each container has its own
    to->time_base = from.time_base;
    to->disposition = from.disposition;
    av_dict_copy(&to->metadata, from.metadata, 0);
#if LIBAVFORMAT_VERSION_MAJOR >= 60
    // MP4 takes PCM from here on, but fails at the very end unless the channels have names.
    AVChannelLayout& layout = to->codecpar->ch_layout;
    const bool is_pcm = av_get_exact_bits_per_sample(to->codecpar->codec_id) > 0;
    if (is_pcm && layout.order == AV_CHANNEL_ORDER_UNSPEC && std::string(file.oformat->name) == "mp4") {
        av_channel_layout_default(&layout, layout.nb_channels);
    }
#endif
    return to;
}

bool can_hold(const std::string& muxer, const AVStream& stream) {
    const AVCodecParameters& codec = *stream.codecpar;
    const bool is_sound = codec.codec_type == AVMEDIA_TYPE_AUDIO && codec.sample_rate > 0;
    if (!is_sound && codec.codec_type != AVMEDIA_TYPE_SUBTITLE) return false;
    // FFmpeg would put Vorbis into MP4 and MOV, and the others into MOV's tables, but no player follows it.
    if ((muxer == "mov" || muxer == "mp4") && codec.codec_id == AV_CODEC_ID_VORBIS) return false;
    if (muxer == "mov" && (codec.codec_id == AV_CODEC_ID_OPUS || codec.codec_id == AV_CODEC_ID_FLAC))
        return false;
    const av::Output trial = new_output(muxer.c_str());
    if (avformat_query_codec(trial->oformat, codec.codec_id, FF_COMPLIANCE_NORMAL) != 1) return false;

    // That only looks in a table. What else a muxer refuses differs by version, so it writes a header.
    add_copy(*trial, stream);
    av::check(avio_open_dyn_buf(&trial->pb), "cannot try a container");
    const int status = avformat_write_header(trial.get(), nullptr);
    uint8_t* header = nullptr;
    avio_close_dyn_buf(std::exchange(trial->pb, nullptr), &header);
    av_free(header);
    return status >= 0;
}

}  // namespace

Muxer::Muxer(lab::OutputFile& output, const Clip& clip, const Format& format, const AVCodecContext& encoder,
             Source& source)
    : clip_(clip),
      failure_("cannot write " + output.path()),
      source_(source),
      file_(new_output(muxer_name(format.extension))) {
    av_dict_copy(&file_->metadata, source.file().metadata, 0);
    add_video(encoder, format);
    add_other_streams(format);
    add_colour_tags(format);
    add_chapters(format);
    av::check(avio_open(&file_->pb, output.scratch_path().c_str(), AVIO_FLAG_WRITE), failure_);
    av::check(avformat_write_header(file_.get(), nullptr), failure_);
}

void Muxer::note_loss(const std::string& what, const Format& format, bool mkv_can) const {
    lab::note(lab::text("the output lacks the ", what, " of ", clip_.name,
                        mkv_can ? "; .mkv can hold that, and " + format.extension + " cannot" : ""));
}

void Muxer::add_video(const AVCodecContext& encoder, const Format& format) {
    video_ = av::allocated(avformat_new_stream(file_.get(), nullptr));
    av::check(avcodec_parameters_from_context(video_->codecpar, &encoder), failure_);
    video_->sample_aspect_ratio =
        video_->codecpar->sample_aspect_ratio = {clip_.pixel_width, clip_.pixel_height};
    video_->avg_frame_rate = av_d2q(clip_.rate, 1'000'000);
    video_->time_base = source_.video().time_base;

    const AVRational base_rate = source_.base_rate();
    const long common = std::lcm(1000L, long(video_->avg_frame_rate.num));
    if (format.extension == ".avi") {
        // AVI has a place for a frame at every tick.
        video_->time_base = av_inv_q(base_rate.num > 0 ? base_rate : video_->avg_frame_rate);
    } else if (av_cmp_q(video_->time_base, millisecond) == 0 && common > 0 && common <= 1'000'000) {
        // Undo the rounding, or 30 frames a second would come out as a mixture of 33 and 34 ms.
        video_->time_base = {1, int(common)};
        snaps_to_rate_ = true;
    }
}

void Muxer::add_other_streams(const Format& format) {
    for (unsigned i = 0; i < source_.file().nb_streams; i++) {
        const AVStream& from = *source_.file().streams[i];
        if (&from == &source_.video()) continue;
        if (!can_hold(file_->oformat->name, from)) {
            note_loss(describe(from), format, can_hold("matroska", from));
            continue;
        }
        copies_[from.index] = {add_copy(*file_, from)};
        source_.keep(from.index);
    }
}

void Muxer::add_colour_tags(const Format& format) {
    const AVCodecParameters& from = *source_.video().codecpar;
    const bool has_matrix = from.color_space != AVCOL_SPC_UNSPECIFIED && from.color_space != AVCOL_SPC_RGB;
    const bool has_others =
        from.color_primaries != AVCOL_PRI_UNSPECIFIED || from.color_trc != AVCOL_TRC_UNSPECIFIED;
    if (!has_others && (!has_matrix || format.codec == Codec::ffv1)) return;
    if (format.extension == ".avi") {
        if (format.codec != Codec::h264) note_loss("colour tags", format, true);  // H.264 holds them itself
    } else if (format.extension != ".mkv") {
        // Unasked, FFmpeg 4.3 writes none into MP4 and MOV, and later ones only a full set.
        av::check(av_opt_set(file_->priv_data, "movflags", "+write_colr", 0), failure_);
    }
}

void Muxer::add_chapters(const Format& format) {
    const AVFormatContext& from = source_.file();
    if (from.nb_chapters == 0) return;
    if (format.extension == ".avi") return note_loss("chapters", format, true);
    file_->chapters = static_cast<AVChapter**>(av::allocated(av_calloc(from.nb_chapters, sizeof(void*))));
    for (unsigned i = 0; i < from.nb_chapters; i++) {
        auto* const chapter =
            static_cast<AVChapter*>(av::allocated(av_memdup(from.chapters[i], sizeof(AVChapter))));
        chapter->metadata = nullptr;
        file_->chapters[file_->nb_chapters++] = chapter;
        av_dict_copy(&chapter->metadata, from.chapters[i]->metadata, 0);
    }
}

// The output starts at 0, wherever the input's clock stood.
int64_t Muxer::from_source(int64_t time, AVRational source_base, AVRational base) const {
    const int64_t start = std::max<int64_t>(source_.file().start_time, 0);
    return av_rescale_q(time - av_rescale_q(start, {1, AV_TIME_BASE}, source_base), source_base, base);
}

void Muxer::add_frame(double seconds) {
    const Source::Span given = source_.place_frame(seconds);
    const AVRational source_base = source_.video().time_base, base = video_->time_base;
    Source::Span span{from_source(given.start, source_base, base),
                      av_rescale_q(given.duration, source_base, base)};
    if (frames_ == 0) first_start_ = span.start;

    const AVRational period = av_inv_q(video_->avg_frame_rate);
    const int64_t on_time = first_start_ + av_rescale_q(frames_, period, base);
    snaps_to_rate_ = snaps_to_rate_ && std::abs(span.start - on_time) <= av_rescale_q(1, millisecond, base);
    if (snaps_to_rate_) span = {on_time, av_rescale_q(1, period, base)};

    const bool may_coincide = (file_->oformat->flags & AVFMT_TS_NONSTRICT) != 0;
    if (frames_ > 0) span.start = std::max(span.start, last_start_ + (may_coincide ? 0 : 1));
    const int64_t moved =
        av_rescale_q(span.start, base, millisecond) - from_source(given.start, source_base, millisecond);
    is_retimed_ |= std::abs(moved) > 2;
    last_start_ = span.start;
    times_[frames_++] = {given.start, span};
}

void Muxer::write(AVPacket& picture) {
    // With reordering, decoding starts before the first frame.
    const int64_t number = std::max<int64_t>(picture.dts, 0), early = number - picture.dts;
    const FrameTime decoded = times_.at(number), shown = times_.at(picture.pts);
    times_.erase(times_.begin(), times_.find(number));
    copy_packets(decoded.in_source);

    picture.stream_index = video_->index;
    picture.pts = shown.span.start;
    picture.duration = std::max<int64_t>(shown.span.duration, 1);
    picture.dts = decoded.span.start - early * std::max<int64_t>(decoded.span.duration, 1);
    av::check(av_interleaved_write_frame(file_.get(), &picture), failure_);
}

void Muxer::copy_packets(std::optional<int64_t> until) {
    while (const av::Packet packet = source_.next_packet(until)) {
        Copy& copy = copies_.at(packet->stream_index);
        const AVRational from = source_.file().streams[packet->stream_index]->time_base,
                         to = copy.stream->time_base;
        int64_t time =
            packet->dts == AV_NOPTS_VALUE ? copy.end : from_source(packet->dts, from, to) + copy.shift;
        if (time < copy.last) {  // recordings that were joined start their clocks again
            copy.shift += copy.end - time;
            time = copy.end;
        }
        packet->stream_index = copy.stream->index;
        packet->pts = packet->dts = copy.last = std::max(time, copy.last + 1);
        packet->duration = av_rescale_q(packet->duration, from, to);
        copy.end = copy.last + packet->duration;
        av::check(av_interleaved_write_frame(file_.get(), packet.get()), failure_);
    }
}

void Muxer::finish() {
    copy_packets(std::nullopt);
    av::check(av_write_trailer(file_.get()), failure_);
    av::check(avio_closep(&file_->pb), failure_);
    if (is_retimed_)
        lab::note("the output's container cannot keep the frames' exact times; .mp4 and .mkv can");
    if (source_.lost_frames() > 0 && !clip_.container.is_cut_short) {
        lab::note(lab::text(clip_.name, " stores ", frames_ + source_.lost_frames(), " frames, but ",
                            source_.lost_frames(), " of them cannot be decoded"));
    }
}

}  // namespace video

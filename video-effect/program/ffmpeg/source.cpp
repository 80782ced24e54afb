#include "source.h"

#include "../clips/capture.h"
#include "../clips/reader.h"

namespace video {
namespace {

// Pictures are stored out of order, by at most 16 places.
constexpr int packets_ahead = 32;

}  // namespace

Input::Input(const Clip& clip)
    : failure("FFmpeg cannot read " + clip.name + " (--writer opencv does not need to)") {
    av_log_set_level(ffmpeg_log_level());  // OpenCV may have loaded another FFmpeg than this one
    AVFormatContext* opened = nullptr;
    av::check(avformat_open_input(&opened, clip.path.c_str(), nullptr, nullptr), failure);
    file.reset(opened);
    av::check(avformat_find_stream_info(opened, nullptr), failure);
    // OpenCV takes the first.
    for (unsigned i = 0; i < opened->nb_streams && video == nullptr; i++) {
        if (opened->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO) video = opened->streams[i];
    }
    if (video == nullptr) throw lab::RunError(failure + ": it finds no video stream");
}

Source::Source(const Clip& clip)
    : name_(clip.name), input_(clip), ticks_per_frame_(1 / (clip.rate * av_q2d(video().time_base))) {
    parsed_.reset(av::allocated(avcodec_alloc_context3(nullptr)));
    av::check(avcodec_parameters_to_context(parsed_.get(), video().codecpar), input_.failure);
    parser_.reset(av_parser_init(video().codecpar->codec_id));
    if (parser_) parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
}

// For an OpenCV with FFmpeg linked into it, whose frames decoded.h cannot see.
void Source::require_same_size(const AVPacket& key_frame) {
    uint8_t* whole = nullptr;
    int bytes = 0;
    av_parser_parse2(parser_.get(), parsed_.get(), &whole, &bytes, key_frame.data, key_frame.size,
                     key_frame.pts, key_frame.dts, key_frame.pos);
    const std::pair size(parser_->width, parser_->height);
    if (size_.first <= 0) size_ = size;
    if (size.first > 0 && size != size_) refuse_new_size(name_, size.first, size.second, stored_);
}

AVRational Source::base_rate() const { return av_guess_frame_rate(input_.file.get(), input_.video, nullptr); }

// A file that is cut short ends with an error, which the reader has already mentioned.
bool Source::read_packet() {
    av::Packet packet = av::new_packet();
    ended_ = ended_ || av_read_frame(input_.file.get(), packet.get()) < 0;
    if (ended_) return false;
    if (packet->stream_index != video().index) {
        if (kept_.count(packet->stream_index) != 0) waiting_.push_back(std::move(packet));
    } else if ((packet->flags & AV_PKT_FLAG_DISCARD) == 0 && packet->size > 0) {
        if (parser_ && (packet->flags & AV_PKT_FLAG_KEY) != 0) require_same_size(*packet);
        stored_++;
        if (packet->pts != AV_NOPTS_VALUE) coming_[packet->pts] = packet->duration;
    }
    return true;
}

Source::Span Source::place_frame(double seconds) {
    while (stored_ <= placed_ + packets_ahead && read_packet()) {
    }
    const int64_t origin = video().start_time == AV_NOPTS_VALUE ? 0 : video().start_time;
    const int64_t period = std::max(std::llround(ticks_per_frame_), 1LL);
    int64_t start = origin + std::llround(seconds / av_q2d(video().time_base));
    if (placed_ > 0 && start <= last_start_) {
        const auto next = coming_.upper_bound(last_start_);
        start = next != coming_.end() ? next->first : last_start_ + period;
    }
    const auto own = coming_.find(start);
    const int64_t duration = own != coming_.end() && own->second > 0 ? own->second : period;
    coming_.erase(coming_.begin(), coming_.upper_bound(start));
    placed_++;
    last_start_ = start;
    return {start, duration};
}

av::Packet Source::next_packet(std::optional<int64_t> time) {
    while (!time && waiting_.empty() && read_packet()) {
    }
    if (waiting_.empty()) return nullptr;
    const AVPacket& next = *waiting_.front();
    const bool is_due =
        !time || next.dts == AV_NOPTS_VALUE ||
        av_compare_ts(next.dts, file().streams[next.stream_index]->time_base, *time, video().time_base) <= 0;
    if (!is_due) return nullptr;
    av::Packet packet = std::move(waiting_.front());
    waiting_.pop_front();
    return packet;
}

}  // namespace video

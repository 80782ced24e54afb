#include "source.h"

namespace video {
namespace {

// Pictures are stored out of order, by at most 16 places.
constexpr int packets_ahead = 32;

}  // namespace

Source::Source(const Clip& clip) {
    const std::string failure = "FFmpeg cannot read " + clip.name + " (--writer opencv does not need to)";
    AVFormatContext* opened = nullptr;
    av::check(avformat_open_input(&opened, clip.path.c_str(), nullptr, nullptr), failure);
    file_.reset(opened);
    av::check(avformat_find_stream_info(opened, nullptr), failure);
    // OpenCV takes the first.
    for (unsigned i = 0; i < opened->nb_streams && video_ == nullptr; i++) {
        if (opened->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO) video_ = opened->streams[i];
    }
    if (video_ == nullptr) throw lab::RunError(failure + ": it finds no video stream");
    ticks_per_frame_ = 1 / (clip.rate * av_q2d(video_->time_base));
}

AVRational Source::base_rate() const { return av_guess_frame_rate(file_.get(), video_, nullptr); }

// A file that is cut short ends with an error, which the Reader has already mentioned.
bool Source::read_packet() {
    av::Packet packet = av::new_packet();
    ended_ = ended_ || av_read_frame(file_.get(), packet.get()) < 0;
    if (ended_) return false;
    if (packet->stream_index != video_->index) {
        if (kept_.count(packet->stream_index) != 0) waiting_.push_back(std::move(packet));
    } else if ((packet->flags & AV_PKT_FLAG_DISCARD) == 0 && packet->size > 0) {
        stored_++;
        if (packet->pts != AV_NOPTS_VALUE) coming_[packet->pts] = packet->duration;
    }
    return true;
}

Source::Span Source::place_frame(double seconds) {
    while (stored_ <= placed_ + packets_ahead && read_packet()) {
    }
    const int64_t origin = video_->start_time == AV_NOPTS_VALUE ? 0 : video_->start_time;
    const int64_t period = std::max(std::llround(ticks_per_frame_), 1LL);
    int64_t start = origin + std::llround(seconds / av_q2d(video_->time_base));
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
        av_compare_ts(next.dts, file_->streams[next.stream_index]->time_base, *time, video_->time_base) <= 0;
    if (!is_due) return nullptr;
    av::Packet packet = std::move(waiting_.front());
    waiting_.pop_front();
    return packet;
}

}  // namespace video

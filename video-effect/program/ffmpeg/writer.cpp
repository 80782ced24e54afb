// The parallel writer. MPEG-4 and FFV1 use one core each, so the clip is cut into groups that start with a
// key frame and refer to nothing outside. Each group gets a thread and an encoder, and the packets are muxed
// in order. H.264 would lose much by such short groups, and has threads of its own.
#include <future>
#include <utility>

#include "budget.h"
#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "encoder.h"
#include "muxer.h"

namespace video {
namespace {

// The most that the groups under way may hold, however many cores there are.
constexpr double most_bytes_in_groups = 3e9;

using Group = std::vector<av::Frame>;

class FfmpegWriter : public Writer {
  public:
    FfmpegWriter(lab::OutputFile& output, const Clip& clip, Format format)
        : clip_(clip),
          format_(std::move(format)),
          source_(clip),
          colours_(clip, *source_.video().codecpar),
          first_encoder_(new_encoder()),
          muxer_(output, clip, format_, first_encoder_.context(), source_),
          scratch_(AV_PIX_FMT_BGR24, clip.shape.width, clip.shape.height),
          converted_(first_encoder_.context().pix_fmt, clip.shape.width, clip.shape.height) {
        const double room = std::min(most_bytes_in_groups, lab::host_memory_room().bytes / 3);
        const double group_bytes = group_frames * double(converted_.frame_bytes());
        // More groups than cores, since one that is done still has to wait for those before it.
        most_groups_ = size_t(std::clamp<double>(room / group_bytes, 1, 1.5 * lab::usable_cores()));
        std::promise<Budget> opening;
        opening.set_value(Budget(clip));
        budget_ = opening.get_future();
    }

    void write(const uint8_t* frames, const std::vector<double>& times) override {
        std::vector<av::Frame> ready(times.size());
        converters_.resize(std::max(converters_.size(), ready.size()));
        lab::parallel_for(ready.size(), [&](size_t i) {
            ready[i] = convert(converters_[i], frames + i * clip_.shape.bytes(), i + 1 == ready.size());
        });
        for (size_t i = 0; i < ready.size(); i++) {
            ready[i]->pts = frames_++;
            muxer_.add_frame(times[i]);
            if (format_.codec == Codec::h264) {
                encode_h264(ready[i].get());
                continue;
            }
            filling_.push_back(std::move(ready[i]));
            if (filling_.size() == group_frames) start_group();
        }
    }

    void finish() override {
        if (!filling_.empty()) start_group();
        while (!under_way_.empty()) write_oldest_group();
        if (format_.codec == Codec::h264) encode_h264(nullptr);
        muxer_.finish();
    }

  private:
    Encoder new_encoder() const { return {clip_, format_, colours_}; }

    // swscale may read a little past a frame's end, and nothing is known to lie behind a batch's last frame.
    av::Frame convert(Converter& converter, const uint8_t* pixels, bool is_last) const {
        av::Frame ready = converted_.take();
        const int pitch = int(clip_.shape.pitch());
        if (has_whole_vectors(clip_.shape) && !is_last) {
            converter.from_bgr(pixels, pitch, colours_, *ready);
            return ready;
        }
        const av::Frame copy = scratch_.take();
        av_image_copy_plane(copy->data[0], copy->linesize[0], pixels, pitch, int(clip_.shape.row_values()),
                            clip_.shape.height);
        converter.from_bgr(copy->data[0], copy->linesize[0], colours_, *ready);
        return ready;
    }

    void encode_h264(const AVFrame* frame) {
        Packets packets;
        first_encoder_.encode(frame, packets);
        for (av::Packet& packet : packets) muxer_.write(*packet);
    }

    void start_group() {
        const auto is_done = [](const std::future<Packets>& group) {
            return group.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
        };
        while (!under_way_.empty() && (under_way_.size() >= most_groups_ || is_done(under_way_.front()))) {
            write_oldest_group();
        }
        // The budget is handed from each group to the next. One that fails breaks its promise, so none waits
        // for ever.
        std::promise<Budget> after;
        std::future<Budget> before = std::exchange(budget_, after.get_future());
        under_way_.push_back(std::async(std::launch::async, &FfmpegWriter::work_on, this,
                                        std::exchange(filling_, {}), std::move(before), std::move(after)));
    }

    void write_oldest_group() {
        for (av::Packet& packet : under_way_.front().get()) muxer_.write(*packet);
        under_way_.pop_front();
    }

    // The rest runs on a group's own thread.

    // NOLINTNEXTLINE(performance-unnecessary-value-param): the frames go back to the pool when this returns
    Packets work_on(Group group, std::future<Budget> before, std::promise<Budget> after) const {
        Packets packets = encode(group, nullptr);
        if (format_.codec == Codec::ffv1) return packets;

        std::vector<double> sizes;
        double wants = 0;
        for (const av::Packet& packet : packets) wants += sizes.emplace_back(packet->size);
        Budget budget = before.get();
        const double grant = budget.grant(wants, sizes.size());
        after.set_value(budget);
        if (grant >= wants) return packets;
        Squeeze squeeze(sizes, grant);
        return encode(group, &squeeze);
    }

    Packets encode(const Group& group, Squeeze* squeeze) const {
        Encoder encoder = new_encoder();
        Packets packets;
        for (const av::Frame& frame : group) {
            frame->quality =
                FF_QP2LAMBDA * (squeeze != nullptr ? squeeze->next_quantiser() : finest_quantiser);
            encoder.encode(frame.get(), packets);
            if (squeeze != nullptr && !packets.empty()) squeeze->spent(packets.back()->size);
        }
        encoder.encode(nullptr, packets);
        return packets;
    }

    const Clip clip_;
    const Format format_;
    Source source_;
    const Colours colours_;
    Encoder first_encoder_;  // gives the muxer the stream's header, and is H.264's only one
    Muxer muxer_;
    av::FramePool scratch_, converted_;
    std::vector<Converter> converters_;  // one for each frame of a batch
    size_t most_groups_;
    int64_t frames_ = 0;
    Group filling_;
    std::future<Budget> budget_;
    std::deque<std::future<Packets>>
        under_way_;  // last, so that the threads end before anything that they use
};

}  // namespace

std::unique_ptr<Writer> make_ffmpeg_writer(lab::OutputFile& output, const Clip& clip, const Format& format) {
    return std::make_unique<FfmpegWriter>(output, clip, format);
}

std::string ffmpeg_version() { return av_version_info(); }

}  // namespace video

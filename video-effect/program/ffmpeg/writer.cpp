// The parallel writer. MPEG-4 and FFV1 use one core each, so the clip is cut into groups that start with a
// key frame and refer to nothing outside. Each group gets a thread and an encoder, and the packets are muxed
// in order. H.264 would lose much by such short groups, and has threads of its own: its groups only convert
// the colours.
#include <future>
#include <utility>

#include "../clips/capture.h"
#include "budget.h"
#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "encoder.h"
#include "muxer.h"

namespace video {
namespace {

// The most that the groups under way may hold, however many cores there are.
constexpr double most_bytes_in_groups = 3e9;

struct Group {
    std::vector<av::Frame> frames;  // BGR, then converted, then none
    Packets packets;
};

class FfmpegWriter : public Writer {
  public:
    FfmpegWriter(lab::OutputFile& output, const Clip& clip, Format format)
        : clip_(clip),
          format_(std::move(format)),
          source_(clip),
          colours_(clip, *source_.video().codecpar),
          first_encoder_(new_encoder()),
          muxer_(output, clip, format_, first_encoder_.context(), source_),
          given_(AV_PIX_FMT_BGR24, clip.shape.width, clip.shape.height),
          converted_(first_encoder_.context().pix_fmt, clip.shape.width, clip.shape.height) {
        const double room = std::min(most_bytes_in_groups, lab::host_memory_room().bytes / 3);
        const double group_bytes = group_frames * (double(given_.frame_bytes()) + converted_.frame_bytes());
        most_groups_ = size_t(std::clamp<double>(room / group_bytes, 1, lab::usable_cores()));
        std::promise<Budget> opening;
        opening.set_value(Budget(clip));
        budget_ = opening.get_future();
    }

    void write(const uint8_t* pixels, double time) override {
        av::Frame frame = given_.take();
        av_image_copy_plane(frame->data[0], frame->linesize[0], pixels, int(clip_.shape.pitch()),
                            int(clip_.shape.row_values()), clip_.shape.height);
        frame->pts = frames_++;
        filling_.frames.push_back(std::move(frame));
        muxer_.add_frame(time);
        if (filling_.frames.size() == group_frames) start_group();
    }

    void finish() override {
        if (!filling_.frames.empty()) start_group();
        while (!under_way_.empty()) write_oldest_group();
        Packets last;
        if (format_.codec == Codec::h264) first_encoder_.encode(nullptr, last);
        for (av::Packet& packet : last) muxer_.write(*packet);
        muxer_.finish();
    }

  private:
    Encoder new_encoder() const { return {clip_, format_, colours_}; }

    void start_group() {
        const auto is_done = [](const std::future<Group>& group) {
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
        Group group = under_way_.front().get();
        under_way_.pop_front();
        for (const av::Frame& frame : group.frames) first_encoder_.encode(frame.get(), group.packets);
        for (av::Packet& packet : group.packets) muxer_.write(*packet);
    }

    // The rest runs on a group's own thread.

    Group work_on(Group group, std::future<Budget> before, std::promise<Budget> after) const {
        const Converter converter(first_encoder_.context(), colours_);
        for (av::Frame& frame : group.frames) {
            av::Frame ready = converted_.take();
            converter.convert(*frame, *ready);
            frame = std::move(ready);
        }
        if (format_.codec == Codec::h264) return group;
        Packets packets = encode(group, nullptr);
        if (format_.codec == Codec::ffv1) return {{}, std::move(packets)};

        std::vector<double> sizes;
        double wants = 0;
        for (const av::Packet& packet : packets) wants += sizes.emplace_back(packet->size);
        Budget budget = before.get();
        const double grant = budget.grant(wants, sizes.size());
        after.set_value(budget);
        if (grant >= wants) return {{}, std::move(packets)};
        Squeeze squeeze(sizes, grant);
        return {{}, encode(group, &squeeze)};
    }

    Packets encode(Group& group, Squeeze* squeeze) const {
        Encoder encoder = new_encoder();
        Packets packets;
        for (av::Frame& frame : group.frames) {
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
    av::FramePool given_, converted_;
    size_t most_groups_;
    int64_t frames_ = 0;
    Group filling_;
    std::future<Budget> budget_;
    std::deque<std::future<Group>> under_way_;  // last, so that the threads end before anything that they use
};

}  // namespace

std::unique_ptr<Writer> make_ffmpeg_writer(lab::OutputFile& output, const Clip& clip, const Format& format) {
    av_log_set_level(ffmpeg_log_level());  // OpenCV may have loaded another FFmpeg than this one
    return std::make_unique<FfmpegWriter>(output, clip, format);
}

std::string ffmpeg_version() { return av_version_info(); }

}  // namespace video

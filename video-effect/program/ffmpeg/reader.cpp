// The second reader. OpenCV converts every frame to BGR on one thread, and most versions take all YUV for
// BT.601, which clips strong colours. This one converts a batch's frames side by side, by the clip's tags.
#include "../clips/reader.h"

#include "../clips/capture.h"
#include "colours.h"
#include "common/base/parallel.h"
#include "source.h"

namespace video {
namespace {

class FfmpegReader : public FrameReader {
  public:
    FfmpegReader(const Clip& clip, Input input)
        : clip_(clip),
          input_(std::move(input)),
          stored_(clip.turn.transposes ? FrameShape{clip.shape.height, clip.shape.width} : clip.shape),
          scratch_(AV_PIX_FMT_BGR24, stored_.width, stored_.height) {
        const AVCodec* const codec = avcodec_find_decoder(tags().codec_id);
        decoder_.reset(av::allocated(avcodec_alloc_context3(codec)));
        av::check(avcodec_parameters_to_context(decoder_.get(), &tags()), input_.failure);
        decoder_->thread_count = std::min(lab::usable_cores(), 16);  // the most that FFmpeg recommends
        av::check(avcodec_open2(decoder_.get(), codec, nullptr), input_.failure);
    }

    std::vector<double> read(uint8_t* frames, size_t most) override {
        std::vector<av::Frame> decoded;
        std::vector<double> times;
        while (decoded.size() < most) {
            av::Frame frame = decode();
            if (!frame) break;
            if (frame->width != stored_.width || frame->height != stored_.height) {
                refuse_new_size(clip_.name, frame->width, frame->height, frames_);
            }
            frames_++;
            times.push_back(seconds_of(*frame));
            decoded.push_back(std::move(frame));
        }
        converters_.resize(most);
        lab::parallel_for(decoded.size(), [&](size_t i) {
            convert(converters_[i], *decoded[i], frames + i * clip_.shape.bytes());
        });
        return times;
    }

  private:
    const AVCodecParameters& tags() const { return *input_.video->codecpar; }

    // Null at the end. It goes on past damage, and the writer says how many frames were lost.
    av::Frame decode() {
        av::Frame frame(av::allocated(av_frame_alloc()));
        const av::Packet packet = av::new_packet();
        while (true) {
            const int status = avcodec_receive_frame(decoder_.get(), frame.get());
            if (status >= 0) return frame;
            if (status == AVERROR_EOF) return nullptr;
            if (status == AVERROR(ENOMEM)) throw std::bad_alloc();
            if (status != AVERROR(EAGAIN)) continue;
            av_packet_unref(packet.get());
            if (av_read_frame(input_.file.get(), packet.get()) < 0) {
                if (avcodec_send_packet(decoder_.get(), nullptr) == AVERROR_EOF) return nullptr;
            } else if (packet->stream_index == input_.video->index && packet->size > 0) {
                avcodec_send_packet(decoder_.get(), packet.get());
            }
        }
    }

    // By OpenCV's rule, so that the output does not depend on the reader.
    double seconds_of(const AVFrame& frame) const {
        const int64_t time = frame.pts != AV_NOPTS_VALUE && frame.pts != 0 ? frame.pts : frame.pkt_dts;
        const int64_t start = input_.video->start_time;
        if (start == AV_NOPTS_VALUE || time <= start) return 0;
        return double(time - start) * av_q2d(input_.video->time_base);
    }

    void convert(Converter& converter, const AVFrame& from, uint8_t* shown) const {
        if (has_whole_vectors(stored_) && !clip_.turn.changes_anything()) {
            return converter.to_bgr(from, tags(), shown, int(stored_.pitch()));
        }
        const av::Frame stored = scratch_.take();
        converter.to_bgr(from, tags(), stored->data[0], stored->linesize[0]);
        clip_.turn.apply(stored->data[0], stored->linesize[0], shown, clip_.shape);
    }

    const Clip clip_;
    const Input input_;
    const FrameShape stored_;
    const av::FramePool scratch_;
    av::Context decoder_;
    std::vector<Converter> converters_;  // one for each frame of a batch
    long long frames_ = 0;
};

// swscale converts these pixel by pixel, so the way in which OpenCV calls it cannot matter.
bool gives_opencvs_pixels(const AVCodecParameters& stream) {
    const bool is_420 = stream.format == AV_PIX_FMT_YUV420P || stream.format == AV_PIX_FMT_YUVJ420P;
    return is_420 && stream.width % 2 == 0 && stream.height % 2 == 0 && opencv_backend() == cv::CAP_FFMPEG;
}

}  // namespace

std::unique_ptr<FrameReader> make_ffmpeg_reader(const Clip& clip, bool for_speed) {
    if (opencv_follows_colour_tags()) return nullptr;
    Input input(clip);
    const AVCodecParameters& stream = *input.video->codecpar;
    if (!needs_colour_tags(stream) && !(for_speed && gives_opencvs_pixels(stream))) return nullptr;
    return std::make_unique<FfmpegReader>(clip, std::move(input));
}

}  // namespace video

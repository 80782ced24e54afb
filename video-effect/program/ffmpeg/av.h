// FFmpeg's objects with owners, and its errors as exceptions.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <memory>
#include <new>
#include <string>

#include "common/base/errors.h"

namespace video::av {

template <class T, void (*Free)(T**)>
struct Deleter {
    void operator()(T* object) const { Free(&object); }
};

template <class T, void (*Free)(T**)>
using Owner = std::unique_ptr<T, Deleter<T, Free>>;

using Packet = Owner<AVPacket, av_packet_free>;
using Frame = Owner<AVFrame, av_frame_free>;
using Context = Owner<AVCodecContext, avcodec_free_context>;

inline void close_output(AVFormatContext** file) {
    avio_closep(&(*file)->pb);
    avformat_free_context(*file);
}

using Output = Owner<AVFormatContext, close_output>;

template <class T>
T* allocated(T* object) {
    if (object == nullptr) throw std::bad_alloc();
    return object;
}

inline Packet new_packet() { return Packet(allocated(av_packet_alloc())); }

inline void check(int status, const std::string& failure) {
    if (status >= 0) return;
    char reason[AV_ERROR_MAX_STRING_SIZE] = {};
    av_strerror(status, reason, sizeof reason);
    throw lab::RunError(lab::text(failure, ": ", reason));
}

// Frames of one size and format. Their memory is used again, since fresh pages cost as much as a copy.
// It starts as zeros, because swscale takes in the pixel behind a row of odd width.
class FramePool {
  public:
    FramePool(AVPixelFormat format, int width, int height)
        : format_(format),
          width_(width),
          height_(height),
          pool_(allocated(av_buffer_pool_init(frame_bytes(), av_buffer_allocz))) {}

    // Vector code may read a little past the last row.
    int frame_bytes() const {
        const int bytes = av_image_get_buffer_size(format_, width_, height_, alignment);
        check(bytes, lab::text("FFmpeg cannot hold a frame of ", width_, "x", height_));
        return bytes + 4 * alignment;
    }

    // From any thread.
    Frame take() const {
        Frame frame(allocated(av_frame_alloc()));
        frame->format = format_;
        frame->width = width_;
        frame->height = height_;
        frame->buf[0] = allocated(av_buffer_pool_get(pool_.get()));
        av_image_fill_arrays(frame->data, frame->linesize, frame->buf[0]->data, format_, width_, height_,
                             alignment);
        return frame;
    }

  private:
    static constexpr int alignment = 32;
    AVPixelFormat format_;
    int width_, height_;
    Owner<AVBufferPool, av_buffer_pool_uninit> pool_;
};

}  // namespace video::av

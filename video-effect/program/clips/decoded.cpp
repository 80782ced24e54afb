// The program defines the function from which OpenCV gets its frames, and hands each call on to FFmpeg. That
// holds for every codec, decodes nothing twice, and needs none of FFmpeg's headers.
#include "decoded.h"

#include <dlfcn.h>

#include <utility>

// The start of FFmpeg's frame, which is the same in all its releases.
struct FrameStart {
    void* data[8];
    int linesize[8];
    void* extended_data;
    int width, height, nb_samples, format;
};

extern "C" int avcodec_receive_frame(void* decoder, FrameStart* frame);

namespace video {
namespace {

using Receive = decltype(&avcodec_receive_frame);

thread_local std::optional<Decoded> last_decoded;

// The caller's own FFmpeg, since OpenCV may have loaded another one than this program.
Receive ffmpegs_function(const void* caller) {
    Dl_info place{};
    void* const library =
        dladdr(caller, &place) != 0 ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    void* found = nullptr;
    if (library != nullptr) {
        found = dlsym(library, "avcodec_receive_frame");
        dlclose(library);
    }
    if (found == nullptr || found == reinterpret_cast<void*>(avcodec_receive_frame)) {
        found = dlsym(RTLD_NEXT, "avcodec_receive_frame");
    }
    return reinterpret_cast<Receive>(found);
}

int layout_of(int format) {
    enum { yuv420p = 0, yuv422p = 4, yuv444p = 5, yuvj420p = 12, yuvj422p = 13, yuvj444p = 14 };
    if (format == yuvj420p) return yuv420p;
    if (format == yuvj422p) return yuv422p;
    return format == yuvj444p ? yuv444p : format;
}

}  // namespace

std::optional<Decoded> take_last_decoded() { return std::exchange(last_decoded, std::nullopt); }

}  // namespace video

extern "C" int avcodec_receive_frame(void* decoder, FrameStart* frame) {
    thread_local const void* last_caller = nullptr;
    thread_local video::Receive receive = nullptr;
    const void* const caller = __builtin_return_address(0);
    if (receive == nullptr || caller != last_caller) receive = video::ffmpegs_function(caller);
    last_caller = caller;
    const int status = receive(decoder, frame);
    if (status >= 0) video::last_decoded = {frame->width, frame->height, video::layout_of(frame->format)};
    return status;
}

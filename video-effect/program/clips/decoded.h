// What FFmpeg has just decoded for OpenCV. OpenCV converts every frame as if it had the first one's size and
// pixel format, so a later frame of another kind comes out frozen or garbled, and no property tells.
#pragma once

#include <optional>

namespace video {

struct Decoded {
    int width, height;
    int layout;  // FFmpeg's number of the pixel format, the same for limited and for full range
};

// The last frame on this thread since the call before. Nothing where OpenCV decodes in another way: through
// GStreamer, or through FFmpeg's older interface. With those it hands on a new size by itself.
std::optional<Decoded> take_last_decoded();

}  // namespace video

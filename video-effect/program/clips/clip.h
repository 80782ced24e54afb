// What is known about a clip before it is read.
#pragma once

#include <string>

#include "../frames.h"
#include "container.h"

namespace video {

// From a frame as it is stored to the picture that a player shows.
struct Turn {
    bool transposes = false, flips_x = false, flips_y = false;  // in this order

    bool changes_anything() const { return transposes || flips_x || flips_y; }
    void apply(const uint8_t* stored, size_t stored_pitch, uint8_t* shown, FrameShape shown_shape) const;
};

struct Clip {
    std::string name, path;         // for messages, and for opening it again
    FrameShape shape;               // turned as a player shows it
    int pixel_width, pixel_height;  // the shape of one pixel
    double rate;                    // frames a second, as stated
    long long stated_frames;        // 0 if it states none; never to be trusted
    Container container;
    Turn turn;
};

// Decoder and encoder together hold about this many frames at the least.
constexpr int least_frames_in_codecs = 40;

}  // namespace video

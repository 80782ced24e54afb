// The frame CSV: which frame it shows, and its text.
#pragma once

#include <optional>

#include "common/files/output_file.h"
#include "frames.h"

namespace video {

// The frame that the course's starter code dumps when it is asked for `frame`. It takes the number of batches
// from the wrong quotient. Nothing where it divides by zero, or would dump no frame.
std::optional<long long> starter_frame(long long frame, long long stated_frames, FrameShape shape);

void write_frame_csv(lab::OutputFile& file, const uint8_t* bytes, FrameShape shape);

}  // namespace video

// What OpenCV cannot tell about a clip, or tells wrongly, read from its container's headers.
#pragma once

#include <array>
#include <istream>
#include <optional>

namespace video {

struct Container {
    bool is_cut_short = false;
    std::optional<bool> has_sound;  // unknown for other containers
    bool has_subtitles = false, has_chapters = false, has_title = false;
    bool has_colour_tags = false;  // in the container; H.264 and HEVC may have more of their own
    double video_seconds = 0;      // 0 unless the header of an MP4 states it
    // {a, b, c, d}: a player shows the stored point (x, y) at (a x + c y, b x + d y).
    std::optional<std::array<double, 4>> display_matrix;
};

// Takes any bytes, and reads only the headers.
Container read_container(std::istream& file);

}  // namespace video

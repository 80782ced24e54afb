#include "frame_csv.h"

#include "common/files/table_writer.h"

namespace video {

std::optional<long long> starter_frame(long long frame, long long stated_frames, FrameShape shape) {
    const auto megabytes = static_cast<long long>(shape.values() * sizeof(float) / 1'000'000);
    if (frame == 0 || megabytes == 0) return std::nullopt;
    const long long batch = lab::ceil_div(1500LL, megabytes);
    const long long picked = stated_frames / frame * batch + frame % batch;
    return picked < stated_frames ? std::optional(picked) : std::nullopt;
}

void write_frame_csv(lab::OutputFile& file, const uint8_t* bytes, FrameShape shape) {
    lab::write_rows(file, shape.height, 4 * shape.row_values(), [&](size_t row, std::string& text) {
        for (size_t i = 0; i < shape.row_values(); i++) {
            lab::append_integer(text, bytes[row * shape.pitch() + i]);
            text += ',';
        }
        text.back() = '\n';
    });
}

}  // namespace video

// Takes the place of ffmpeg/ in a build with OpenCV alone.
#include <stdexcept>

#include "../clips/reader.h"
#include "../clips/writer.h"

namespace video {

std::unique_ptr<FrameReader> make_ffmpeg_reader(const Clip&, bool) { return nullptr; }

std::unique_ptr<Writer> make_ffmpeg_writer(lab::OutputFile&, const Clip&, const Format&) {
    throw std::logic_error("this build has no FFmpeg writer");
}

std::string ffmpeg_version() { return ""; }

}  // namespace video

// Takes the place of ffmpeg/ in a build with OpenCV alone.
#include "../clips/writer.h"

#include <stdexcept>

namespace video {

std::unique_ptr<Writer> make_ffmpeg_writer(lab::OutputFile&, const Clip&, const Format&) {
    throw std::logic_error("this build has no FFmpeg writer");
}

std::string ffmpeg_version() { return ""; }

}  // namespace video

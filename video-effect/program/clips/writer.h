// The two ways to encode a clip. What a writer cannot keep of the input, it says on stderr.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "clip.h"
#include "common/files/output_file.h"
#include "format.h"

namespace video {

class Writer {
  public:
    virtual ~Writer() = default;

    // The frames lie one after another, and their times are as the reader gives them.
    virtual void write(const uint8_t* frames, const std::vector<double>& times) = 0;

    // When this returns the video is whole, and the output may be committed.
    virtual void finish() = 0;
};

// One thread, pictures only, a constant rate and even sizes.
std::unique_ptr<Writer> make_opencv_writer(lab::OutputFile& output, const Clip& clip, const Format& format);
std::string opencv_version();

// All cores, and it keeps the rest of the clip. In a build without FFmpeg's libraries the version is "".
std::unique_ptr<Writer> make_ffmpeg_writer(lab::OutputFile& output, const Clip& clip, const Format& format);
std::string ffmpeg_version();

}  // namespace video

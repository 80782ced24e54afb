// The two ways to decode a clip into the pictures that a player shows.
#pragma once

#include <memory>
#include <vector>

#include "clip.h"
#include "local_file.h"

namespace video {

class FrameReader {
  public:
    virtual ~FrameReader() = default;

    // Fills in the next frames, one after another, and returns their times in seconds from the first. Fewer
    // than `most` end the clip. A time that does not follow the one before is unknown.
    virtual std::vector<double> read(uint8_t* frames, size_t most) = 0;
};

// The assignment's reader. It also describes the clip, and the frame CSV always comes from it.
class OpenCvReader : public FrameReader {
  public:
    // Throws unless there is at least one frame. `file` must outlive the reader.
    explicit OpenCvReader(const LocalFile& file);
    ~OpenCvReader() override;

    const Clip& clip() const;
    std::vector<double> read(uint8_t* frames, size_t most) override;

    // Passes over frames, which is quicker than reading them.
    void skip(long long frames);

  private:
    bool advance();

    struct State;
    std::unique_ptr<State> state_;
};

// FFmpeg's reader, if OpenCV would misread the clip's colours or, with `for_speed`, if it gives the same
// pixels sooner. Otherwise null.
std::unique_ptr<FrameReader> make_ffmpeg_reader(const Clip& clip, bool for_speed);

// Once the clip is read. Many containers do not show that they are cut short, and only the decoder notices.
void mention_damage(const Clip& clip);

[[noreturn]] void refuse_new_size(const std::string& clip_name, int width, int height, long long frame);

}  // namespace video

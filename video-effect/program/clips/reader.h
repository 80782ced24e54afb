// Decodes a clip through OpenCV, as the assignment does, into the pictures that a player shows.
#pragma once

#include <memory>
#include <optional>

#include "clip.h"
#include "local_file.h"

namespace video {

class Reader {
  public:
    // Throws unless there is at least one frame. `file` must outlive the reader.
    explicit Reader(const LocalFile& file);
    ~Reader();

    const Clip& clip() const;

    // Fills in the next frame and returns its time in seconds from the first, or nothing at the end.
    // A time that does not follow the one before is unknown.
    std::optional<double> read(uint8_t* frame);

  private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace video

// Rate control for MPEG-4 groups that are encoded side by side. It keeps to the terms of OpenCV's writer:
// quantiser 3 for as long as the clip so far has averaged under 2 bits a pixel.
//
// Every group is first tried at quantiser 3. Then the groups draw on one account, in their order, and a group
// that cannot pay is encoded again to fit. So the result depends neither on timing nor on the number of
// cores.
#pragma once

#include <cstddef>
#include <vector>

#include "../clips/clip.h"

namespace video {

constexpr int finest_quantiser = 3;

class Budget {
  public:
    explicit Budget(const Clip& clip);

    // The bytes that the next group may have, at most those that it `wants`.
    double grant(double wants, size_t frames);

  private:
    double per_frame_, balance_;
};

// Picks each frame's quantiser so that a group ends near its grant.
class Squeeze {
  public:
    // `finest_bytes` are the frames' sizes at the finest quantiser.
    Squeeze(std::vector<double> finest_bytes, double grant);

    int next_quantiser();
    void spent(double bytes);

  private:
    std::vector<double> finest_bytes_;
    size_t frame_ = 0;
    double bytes_left_, power_ = 1;
    int quantiser_ = finest_quantiser;
};

}  // namespace video

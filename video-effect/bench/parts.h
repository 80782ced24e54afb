// The two halves of the benchmark.
#pragma once

#include <optional>
#include <string>

namespace video {

constexpr int bench_width = 1920, bench_height = 1080;

// The kernels alone, beside NPP's.
void bench_kernels();

// The whole command, beside plain OpenCV.
void bench_command();

// Nothing in a build without FFmpeg.
std::optional<double> time_decoding_alone(const std::string& path, int frames);

}  // namespace video

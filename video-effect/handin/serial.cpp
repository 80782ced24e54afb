// The right CSV of frame 1, for tools that have no kernel to ask: serial FRAME_CSV INPUT UNUSED KERNEL
#include <cmath>
#include <cstdio>
#include <opencv2/videoio.hpp>

#include "../program/named_effects.h"

static int fail(const char* why) {
    std::fprintf(stderr, "%s\n", why);
    return 1;
}

int main(int argc, char** argv) {
    if (argc < 5) return fail("too few arguments");
    const std::vector<float> weights = named_effects()[argv[4]];
    if (weights.empty()) return fail("there is no such kernel");
    cv::VideoCapture capture(argv[2]);
    cv::Mat frame;
    if (!capture.read(frame) || !capture.read(frame)) return fail("cannot read two frames");
    frame.convertTo(frame, CV_32F, 1 / 255.0f);

    const int side = int(std::lround(std::sqrt(weights.size()))), half = side / 2, length = 3 * frame.cols;
    std::FILE* const output = std::fopen(argv[1], "w");
    for (int y = 0; output != nullptr && y < frame.rows; y++) {
        for (int at = 0; at < length; at++) {
            const bool inner = y >= half && y < frame.rows - half && at >= 3 * half && at < length - 3 * half;
            float sum = 0;
            for (int tap = 0; inner && tap < side * side; tap++) {
                const float value = frame.ptr<float>(y + tap / side - half)[at + 3 * (tap % side - half)];
                sum = std::fma(weights[tap], value, sum);
            }
            std::fprintf(output, "%d%c", int(sum * 255.0f) & 255, at + 1 < length ? ',' : '\n');
        }
    }
    return output != nullptr && std::fclose(output) == 0 ? 0 : fail("cannot write the output");
}

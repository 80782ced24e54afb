// Convolution of video frames. A frame is `height` rows of `width` pixels, each three floats: blue, green,
// red. `kernel` is the table of weights, not a CUDA kernel, and its first weight is for the top left
// neighbour. Pixels so near an edge that the table would hang over become black.
#pragma once

#include <vector>

#include "common/device/streams_timer.h"

extern const int blockDimSize;

void convolveCPU(float const* in, float* out, int width, int height, float const* kernel, int kernelWidth,
                 int kernelHeight);

// Deals the frames over the streams, and returns the kernels' time in seconds. All pointers are the device's.
float convolveFrames(std::vector<float*> const& framesIn, std::vector<float*>& framesOut, int width,
                     int height, float const* kernel, int kernelWidth, int kernelHeight,
                     cudaStream_t* streams, int numStreams, int gridSizeX, int gridSizeY);

// The same, with any block.
float launch_frames(std::vector<float*> const& framesIn, std::vector<float*>& framesOut, int width,
                    int height, float const* kernel, int kernelWidth, int kernelHeight, cudaStream_t* streams,
                    int numStreams, dim3 grid, dim3 block);

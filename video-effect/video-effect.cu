#include "video-effect.h"

#include <cmath>

constexpr int blockDimSize = 8;

// Each colour of a pixel becomes a weighted sum of the pixels around it. Float sums depend on their order,
// and the frame CSV shows it, so keep this one: row by row. fmaf(a, b, c) is a * b + c, rounded once.
void convolveCPU(float const* in, float* out, int width, int height, float const* kernel, int kernelWidth,
                 int kernelHeight) {
    const int halfX = kernelWidth / 2, halfY = kernelHeight / 2;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            float sum[3] = {0, 0, 0};
            const bool inside = x >= halfX && x < width - halfX && y >= halfY && y < height - halfY;
            for (int row = 0; inside && row < kernelHeight; row++) {
                for (int column = 0; column < kernelWidth; column++) {
                    const float* pixel = &in[3 * (long(y + row - halfY) * width + x + column - halfX)];
                    const float weight = kernel[row * kernelWidth + column];
                    for (int c = 0; c < 3; c++) sum[c] = fmaf(pixel[c], weight, sum[c]);
                }
            }
            for (int c = 0; c < 3; c++) out[3 * (long(y) * width + x) + c] = sum[c];
        }
    }
}

__global__ void convolveGPU(float const* in, float* out, int width, int height, float const* kernel,
                            int kernelWidth, int kernelHeight) {
    //@@ Do what convolveCPU does, one pixel a thread, in a way that is right for a grid of any size.
    // The same loops, but a thread starts at its own place in the grid, and steps by the size of the grid.
    // Threads run in groups of 32, called warps, counted along threadIdx.x first. Memory is fastest when a
    // warp touches neighbouring addresses, so threadIdx.x goes along a row.
    const int halfX = kernelWidth / 2, halfY = kernelHeight / 2;
    for (int y = blockIdx.y * blockDim.y + threadIdx.y; y < height; y += gridDim.y * blockDim.y) {
        for (int x = blockIdx.x * blockDim.x + threadIdx.x; x < width; x += gridDim.x * blockDim.x) {
            float sum[3] = {0, 0, 0};
            const bool inside = x >= halfX && x < width - halfX && y >= halfY && y < height - halfY;
            for (int row = 0; inside && row < kernelHeight; row++) {
                for (int column = 0; column < kernelWidth; column++) {
                    const float* pixel = &in[3 * (long(y + row - halfY) * width + x + column - halfX)];
                    const float weight = kernel[row * kernelWidth + column];
                    for (int c = 0; c < 3; c++) sum[c] = fmaf(pixel[c], weight, sum[c]);
                }
            }
            for (int c = 0; c < 3; c++) out[3 * (long(y) * width + x) + c] = sum[c];
        }
    }
    //@@
}

float launch_frames(std::vector<float*> const& framesIn, std::vector<float*>& framesOut, int width,
                    int height, float const* kernel, int kernelWidth, int kernelHeight, cudaStream_t* streams,
                    int numStreams, dim3 grid, dim3 block) {
    clamp_launch(grid, block, width, height);
    load_kernel(convolveGPU);
    CUDA_CHECK(cudaDeviceSynchronize());  // the caller's copies end before the clock starts

    // A stream is a queue of work for the GPU, and different streams may run at the same time.
    StreamsTimer timer(std::vector<cudaStream_t>(streams, streams + numStreams));
    for (size_t i = 0; i < framesIn.size(); i++) {
        convolveGPU<<<grid, block, 0, streams[i % numStreams]>>>(framesIn[i], framesOut[i], width, height,
                                                                 kernel, kernelWidth, kernelHeight);
        check_launches();
    }
    return float(timer.seconds());
}

float convolveFrames(std::vector<float*> const& framesIn, std::vector<float*>& framesOut, int width,
                     int height, float const* kernel, int kernelWidth, int kernelHeight,
                     cudaStream_t* streams, int numStreams, int gridSizeX, int gridSizeY) {
    return launch_frames(framesIn, framesOut, width, height, kernel, kernelWidth, kernelHeight, streams,
                         numStreams, dim3(gridSizeX, gridSizeY), dim3(blockDimSize, blockDimSize));
}

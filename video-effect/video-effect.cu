#include "video-effect.h"

#include <cmath>

constexpr int blockDimSize = 8;

// Code for every x86-64 has to call the library for each fmaf, so a second copy uses the instruction.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
__attribute__((target_clones("fma", "default")))
#endif
void convolveCPU(float const* in, float* out, int width, int height, float const* kernel, int kernelWidth,
                 int kernelHeight) {
    const int halfX = kernelWidth / 2, halfY = kernelHeight / 2;
    for (long y = 0; y < height; y++) {
        for (long x = 0; x < width; x++) {
            float sum[3] = {0, 0, 0};
            const bool inside = x >= halfX && x < width - halfX && y >= halfY && y < height - halfY;
            for (int row = 0; inside && row < kernelHeight; row++) {
                for (int column = 0; column < kernelWidth; column++) {
                    const float* pixel = &in[3 * ((y + row - halfY) * width + x + column - halfX)];
                    const float weight = kernel[row * kernelWidth + column];
                    for (int c = 0; c < 3; c++) sum[c] = fmaf(pixel[c], weight, sum[c]);
                }
            }
            for (int c = 0; c < 3; c++) out[3 * (y * width + x) + c] = sum[c];
        }
    }
}

__global__ void convolveGPU(float const* in, float* out, int width, int height, float const* kernel,
                            int kernelWidth, int kernelHeight) {
    //@@ Do what convolveCPU does, one pixel a thread, in a way that is right for a grid of any size.
    // threadIdx.x goes along a row, so a warp reads neighbouring pixels. A thread strides on by the grid.
    const int halfX = kernelWidth / 2, halfY = kernelHeight / 2;
    const long strideX = long(gridDim.x) * blockDim.x, strideY = long(gridDim.y) * blockDim.y;
    for (long y = long(blockIdx.y) * blockDim.y + threadIdx.y; y < height; y += strideY) {
#pragma unroll 1  // most threads go round once, and unrolling would cost each of them a division
        for (long x = long(blockIdx.x) * blockDim.x + threadIdx.x; x < width; x += strideX) {
            float sum[3] = {0, 0, 0};
            const bool inside = x >= halfX && x < width - halfX && y >= halfY && y < height - halfY;
            // Float sums depend on their order, and the frame CSV shows it: row by row, one fmaf a tap.
            for (int row = 0; inside && row < kernelHeight; row++) {
                for (int column = 0; column < kernelWidth; column++) {
                    const float* pixel = &in[3 * ((y + row - halfY) * width + x + column - halfX)];
                    const float weight = kernel[row * kernelWidth + column];
                    for (int c = 0; c < 3; c++) sum[c] = fmaf(pixel[c], weight, sum[c]);
                }
            }
            for (int c = 0; c < 3; c++) out[3 * (y * width + x) + c] = sum[c];
        }
    }
    //@@
}

float launch_frames(std::vector<float*> const& framesIn, std::vector<float*>& framesOut, int width,
                    int height, float const* kernel, int kernelWidth, int kernelHeight, cudaStream_t* streams,
                    int numStreams, dim3 grid, dim3 block) {
    // Before the clock starts: an empty launch loads the kernel, and the caller's copies come to an end.
    convolveGPU<<<1, block>>>(nullptr, nullptr, 0, 0, kernel, kernelWidth, kernelHeight);
    CUDA_CHECK(cudaDeviceSynchronize());

    GpuTimer timer(streams[0]);
    for (size_t i = 0; i < framesIn.size(); i++) {
        convolveGPU<<<grid, block, 0, streams[i % numStreams]>>>(framesIn[i], framesOut[i], width, height,
                                                                 kernel, kernelWidth, kernelHeight);
        check_launches();
    }
    for (int i = 1; i < numStreams; i++) CUDA_CHECK(cudaStreamSynchronize(streams[i]));
    return float(timer.seconds());
}

float convolveFrames(std::vector<float*> const& framesIn, std::vector<float*>& framesOut, int width,
                     int height, float const* kernel, int kernelWidth, int kernelHeight,
                     cudaStream_t* streams, int numStreams, int gridSizeX, int gridSizeY) {
    return launch_frames(framesIn, framesOut, width, height, kernel, kernelWidth, kernelHeight, streams,
                         numStreams, dim3(gridSizeX, gridSizeY), dim3(blockDimSize, blockDimSize));
}

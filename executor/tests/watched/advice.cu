// Textbook kernels, slow and fast. Above each stands a part of what the profile must say to try first.
#include <vector>

constexpr int n = 64, tile = 16;
#define KERNEL(name) __global__ void name(const float* a, [[maybe_unused]] const float* b, float* c)
#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)

// first: nothing
KERNEL(add) { c[X] = a[X] + b[X]; }

// first: nothing
KERNEL(add_bias) { c[Y * n + X] = a[Y * n + X] + b[X]; }

// first: nothing
KERNEL(outer_product) { c[Y * n + X] = a[Y] * b[X]; }

// first: neighbouring threads take neighbouring elements
KERNEL(add_by_chunks) {
    for (unsigned i = X * 32; i < X * 32 + 32; i++) c[i] = a[i] + b[i];
}

// first: more blocks
KERNEL(add_in_one_block) {
    for (unsigned i = X; i < 1 << 14; i += blockDim.x) c[i] = a[i] + b[i];
}

// first: multiple of 32
KERNEL(add_in_tiny_blocks) { c[X] = a[X] + b[X]; }

// first: each member its own array
KERNEL(one_member) { c[X] = 2 * a[X * 6]; }

// first: nothing
KERNEL(grey) {
    const auto* pixel = reinterpret_cast<const unsigned char*>(a) + 3 * X;
    reinterpret_cast<unsigned char*>(c)[X] = (pixel[0] + pixel[1] + pixel[2]) / 3;
}

// first: nothing
KERNEL(stencil) {
    const float* cell = a + (Y + 1) * (n + 2) + X + 1;
    c[Y * n + X] = (cell[-n - 2] + cell[-1] + cell[0] + cell[1] + cell[n + 2]) / 5;
}

// first: swap
KERNEL(stencil_swapped) {
    const float* cell = a + (X + 1) * (n + 2) + Y + 1;
    c[X * n + Y] = (cell[-n - 2] + cell[-1] + cell[0] + cell[1] + cell[n + 2]) / 5;
}

// first: nothing
KERNEL(stencil_tiled) {
    __shared__ float near[tile + 2][tile + 2];
    const int x = threadIdx.x + 1, y = threadIdx.y + 1;
    const float* cell = a + (Y + 1) * (n + 2) + X + 1;
    near[y][x] = *cell;
    if (x == 1) near[y][0] = cell[-1];
    if (x == tile) near[y][tile + 1] = cell[1];
    if (y == 1) near[0][x] = cell[-n - 2];
    if (y == tile) near[tile + 1][x] = cell[n + 2];
    __syncthreads();
    c[Y * n + X] = (near[y - 1][x] + near[y][x - 1] + near[y][x] + near[y][x + 1] + near[y + 1][x]) / 5;
}

// first: __constant__
KERNEL(polynomial) {
    float sum = 0;
    const float x = a[X];
    for (int i = 0; i < 40; i++) sum = sum * x + b[i];
    c[X] = sum;
}

// first: tile it
KERNEL(product) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[Y * n + k] * b[k * n + X];
    c[Y * n + X] = sum;
}

// first: tile it
KERNEL(product_by_rows) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[X / n * n + k] * b[k * n + X % n];
    c[X] = sum;
}

// first: swap
KERNEL(product_swapped) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[X * n + k] * b[k * n + Y];
    c[X * n + Y] = sum;
}

// first: local variable
KERNEL(sum_in_memory) {
    for (int k = 0; k < n; k++) c[X] += k * a[X];
}

__device__ float tiled_product(const float* a, const float* b, int x, int y) {
    __shared__ float left[tile][tile], right[tile][tile];
    float sum = 0;
    for (int start = 0; start < n; start += tile) {
        left[threadIdx.y][threadIdx.x] = a[Y * n + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + X];
        __syncthreads();
        for (int k = 0; k < tile; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    return sum;
}

// first: nothing
KERNEL(product_tiled) { c[Y * n + X] = tiled_product(a, b, threadIdx.x, threadIdx.y); }

// first: swap
KERNEL(product_tiled_swapped) {
    c[(blockIdx.y * tile + threadIdx.x) * n + blockIdx.x * tile + threadIdx.y] =
        tiled_product(a, b, threadIdx.y, threadIdx.x);
}

// first: through a shared tile
KERNEL(transpose) { c[X * n + Y] = a[Y * n + X]; }

template <int Padding>
__device__ void transpose_by_tile(const float* a, float* c) {
    __shared__ float turned[tile][tile + Padding];
    turned[threadIdx.y][threadIdx.x] = a[Y * n + X];
    __syncthreads();
    c[(blockIdx.x * tile + threadIdx.y) * n + blockIdx.y * tile + threadIdx.x] =
        turned[threadIdx.x][threadIdx.y];
}

// first: pad each row
KERNEL(transpose_tiled) { transpose_by_tile<0>(a, c); }

// first: nothing
KERNEL(transpose_padded) { transpose_by_tile<1>(a, c); }

template <class Step>
__device__ void sum_in_block(const float* a, float* c, Step step) {
    __shared__ float sums[256];
    sums[threadIdx.x] = a[X];
    for (unsigned gap = 1; gap < 256; gap *= 2) {
        __syncthreads();
        step(sums, threadIdx.x, gap);
    }
    if (threadIdx.x == 0) c[blockIdx.x] = sums[0];
}

// first: give the work to neighbouring threads
KERNEL(sum_by_remainder) {
    sum_in_block(a, c, [](float* sums, unsigned own, unsigned gap) {
        if (own % (2 * gap) == 0) sums[own] += sums[own + gap];
    });
}

// first: neighbouring threads take neighbouring elements
KERNEL(sum_by_strides) {
    sum_in_block(a, c, [](float* sums, unsigned own, unsigned gap) {
        if (2 * gap * own < 256) sums[2 * gap * own] += sums[2 * gap * own + gap];
    });
}

// first: nothing
KERNEL(sum_by_halves) {
    sum_in_block(a, c, [](float* sums, unsigned own, unsigned gap) {
        if (own < 128 / gap) sums[own] += sums[own + 128 / gap];
    });
}

// first: nothing
KERNEL(sum_by_shuffles) {
    float sum = a[X];
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0u, sum, gap);
    if (threadIdx.x % 32 == 0) atomicAdd(c, sum);
}

// first: let one thread do the atomic
KERNEL(sum_by_atomics) { atomicAdd(c, a[X]); }

// first: gather its own in shared memory
KERNEL(histogram) {
    for (int i = 0; i < 8; i++) atomicAdd(&c[(X * 37 + i) % 64], a[i * 512 + X]);
}

// first: whole warps take the same side
KERNEL(one_lane) {
    float x = a[X];
    if (X % 32 == 0) {
        for (int i = 0; i < 200; i++) x = sinf(x);
    }
    c[X] = x;
}

// first: about as many turns
KERNEL(uneven_turns) {
    float x = a[X];
    for (unsigned i = 0; i < X % 32 * (X % 32) / 8; i++) x = sinf(x);
    c[X] = x;
}

// first: less shared memory
KERNEL(hoards_shared_memory) {
    __shared__ float hoard[12000];
    hoard[threadIdx.x] = a[X];
    __syncthreads();
    c[X] = hoard[threadIdx.x ^ 1];
}

int main() {
    float* arrays[3];
    for (float*& array : arrays) {
        cudaMalloc(&array, 1 << 16);
        cudaMemset(array, 0, 1 << 16);
    }
    const auto run = [&](dim3 grid, dim3 block,
                         const std::vector<void (*)(const float*, const float*, float*)>& kernels) {
        for (const auto kernel : kernels) kernel<<<grid, block>>>(arrays[0], arrays[1], arrays[2]);
    };
    run(2, 256,
        {add, add_by_chunks, one_member, grey, polynomial, sum_in_memory, sum_by_remainder, sum_by_strides,
         sum_by_halves, sum_by_shuffles, sum_by_atomics, histogram, one_lane, uneven_turns});
    run({n / tile, n / tile}, {tile, tile},
        {add_bias, outer_product, stencil, stencil_swapped, stencil_tiled, product, product_swapped,
         product_tiled, product_tiled_swapped, transpose, transpose_tiled, transpose_padded});
    run(n, n, {product_by_rows, hoards_shared_memory});
    run(1, 64, {add_in_one_block});
    run(200, 4, {add_in_tiny_blocks});
    for (float* array : arrays) cudaFree(array);
}

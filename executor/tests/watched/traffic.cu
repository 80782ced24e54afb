// Kernels in which nvcc makes one access of each one in the source. traffic.csv has Nsight Compute's counts
// for them, from an H200 and an H100, and take-counts takes those again.
struct Particle {
    float x, y, z;
};
struct __align__(8) Pair {
    int first, second;
};

__device__ int thread() { return (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__device__ unsigned scramble(unsigned x) {
    x *= 2654435761u;
    return (x ^ x >> 15) * 2246822519u >> 8;
}

template <class T, int Stride, int Offset>
__global__ void copy(const T* in, T* out) {
    out[thread() + Offset] = in[thread() * Stride + Offset];
}

template <class T, int Range>
__global__ void gather(const T* in, T* out) {
    out[thread()] = in[scramble(thread()) % Range];
}

__global__ void members(const Particle* in, Particle* out) {
    out[thread()].y = in[thread()].x + in[thread()].z;
}

__global__ void idle_lanes(const float* in, float* out) {
    if (thread() % 3 == 0 && thread() < 300) out[thread()] = __ldg(in + thread());
}

__global__ void uneven_loop(const float* in, float* out) {
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < thread() % 7; i++) sum += in[i * 512 + thread()];
    out[thread()] = sum;
}

__global__ void uneven_nest(const float* in, float* out, int turns) {
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < turns; i++) {
#pragma unroll 1
        for (unsigned j = 0; j < scramble(thread() + i) % 4; j++) sum += in[(i * 4 + j) * 512 + thread()];
        out[i * 512 + thread()] = sum;
    }
}

__global__ void taking_turns(const float* in, float* out, int turns) {
#pragma unroll 1
    for (int i = 0; i < turns; i++) {
        if ((thread() + i) % 3 == 0) out[i * 512 + thread()] = in[i * 512 + thread()];
    }
}

__global__ void early_exit(const float* in, float* out) {
    int i = 0;
#pragma unroll 1
    while (in[i * 512 + thread()] + i < thread() % 5) i++;
    out[thread()] = i;
}

__global__ void rows(const float* in, float* out) {
    const int at = threadIdx.y * 100 + blockIdx.x * blockDim.x + threadIdx.x;
    out[at] = in[at];
}
__global__ void columns(const float* in, float* out) {
    const int at = threadIdx.x * 64 + blockIdx.x * blockDim.y + threadIdx.y;
    out[at] = in[at];
}

template <class T, int Side, int Padding>
__global__ void transpose(const T* in, T* out) {
    __shared__ T tile[Side][Side + Padding];
    tile[threadIdx.y][threadIdx.x] = in[thread()];
    __syncthreads();
    out[thread()] = tile[threadIdx.x][threadIdx.y];
}

// `Sharing` neighbouring lanes read the same element, and only the first `Lanes` of a warp read at all.
template <class T, int Stride, int Sharing, int Lanes>
__global__ void banks(const T* in, T* out) {
    __shared__ T tile[128 * Stride];
    tile[threadIdx.x * Stride] = in[thread()];
    __syncthreads();
    if (threadIdx.x % 32 < Lanes) out[thread()] = tile[(threadIdx.x ^ 32) / Sharing * Stride];
}

template <class T, int Range>
__global__ void scattered_banks(const T* in, T* out) {
    __shared__ T tile[128];
    tile[threadIdx.x * 37 % 128] = in[thread()];
    __syncthreads();
    out[thread()] = tile[scramble(thread()) % Range];
}

// Pairs of lanes agree, and each half of the warp has a bank conflict of its own.
template <class T>
__global__ void paired(const T* in, T* out) {
    __shared__ T tile[128];
    tile[threadIdx.x] = in[thread()];
    __syncthreads();
    out[thread()] = tile[threadIdx.x / 2 % 2 * 32 + threadIdx.x / 8];
}

__global__ void tree(const float* in, float* out, int threads) {
    extern __shared__ float sums[];
    sums[threadIdx.x] = in[thread()];
    __syncthreads();
#pragma unroll 1
    for (int gap = 1; gap < threads; gap *= 2) {
        const unsigned own = 2 * gap * threadIdx.x;
        if (own < unsigned(threads)) sums[own] += sums[own + gap];
        __syncthreads();
    }
    if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

void *in, *out;

template <class T, class... Sizes>
void run(void (*kernel)(const T*, T*, Sizes...), dim3 block = 128, Sizes... sizes) {
    kernel<<<4, block, 512>>>(static_cast<T*>(in), static_cast<T*>(out), sizes...);
}

template <class T>
void run_sizes() {
    run(copy<T, 1, 0>);
    run(copy<T, 1, 1>);
    run(copy<T, 2, 0>);
    run(copy<T, 33, 0>);
    run(copy<T, 0, 0>);
    run(gather<T, 16>);
    run(gather<T, 300>);
    run(transpose<T, 16, 0>, {16, 16});
    run(transpose<T, 16, 1>, {16, 16});
    run(banks<T, 1, 1, 32>);
    run(banks<T, 2, 1, 32>);
    run(banks<T, 1, 2, 32>);
    run(banks<T, 8, 4, 32>);
    run(banks<T, 1, 32, 32>);
    run(banks<T, 1, 1, 8>);
    run(banks<T, 1, 1, 16>);
    run(banks<T, 4, 1, 20>);
    run(scattered_banks<T, 4>);
    run(scattered_banks<T, 128>);
}

int main() {
    cudaMalloc(&in, 1 << 20);
    cudaMalloc(&out, 1 << 20);
    cudaMemset(in, 0, 1 << 20);
    run_sizes<char>();
    run_sizes<float>();
    run_sizes<double>();
    run_sizes<float4>();
    run(copy<short, 3, 1>);
    run(copy<Pair, 1, 0>);
    run(copy<Particle, 1, 0>);
    run(copy<int, 1, 0>, 20);
    run(members);
    run(idle_lanes);
    run(uneven_loop);
    run(uneven_nest, 128, 5);
    run(taking_turns, 128, 7);
    run(early_exit);
    run(rows, {4, 12});
    run(columns, {16, 8});
    run(transpose<float, 32, 0>, {32, 32});
    run(transpose<float, 32, 1>, {32, 32});
    run(tree, 128, 128);
    run(paired<double>);
    run(paired<float4>);
    return cudaDeviceSynchronize();
}

// Kernels for test_trace.py, which finds their lines by the words after the slashes.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <vector>

struct Particle {
    float3 at;
    int id;
    double mass[2];
};
struct Matrix {
    int width;
    float* elements;
};

class Counter {
  public:
    __device__ void set(int value) { value_ = value; }

  private:
    int value_ = 0;
};

__constant__ float weights[3] = {0.25f, 0.5f, 0.25f};
__device__ long long totals[4];
__device__ unsigned count;

__device__ float weighted(const float* p, int k) {
    return p[k - 1] * weights[k];  // weighted
}

__global__ void blur(const float* in, float* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i == 0 || i >= n - 1) return;
    float sum = 0;
    for (int k = 0; k < 3; ++k) sum += weighted(in + i, k);
    out[i] = sum;  // blurred
}

__global__ void transpose(Matrix from, Matrix to) {
    __shared__ float tile[4][9];
    const unsigned x = threadIdx.x, y = threadIdx.y, thread = y * 8 + x;
    tile[y][x] = from.elements[(blockIdx.y * 4 + y) * from.width + x];  // staged
    __syncthreads();
    to.elements[thread / 4 * to.width + blockIdx.y * 4 + thread % 4] = tile[thread % 4][thread / 4];
}

template <class T>
__global__ void reverse(T* data) {
    extern __shared__ char bytes[];
    T* values = reinterpret_cast<T*>(bytes);
    short* owners = reinterpret_cast<short*>(values + blockDim.x);
    values[threadIdx.x] = data[threadIdx.x];
    owners[threadIdx.x] = short(-int(threadIdx.x));
    __syncthreads();
    const unsigned other = blockDim.x - 1 - threadIdx.x;
    const T value = values[other];
    data[threadIdx.x] = value + owners[other];
}

__global__ void make_particles(Particle* p, const float* in) {
    const int i = int(threadIdx.x);
    p[i].at = reinterpret_cast<const float3*>(in)[i];
    p[i].id = -i;
    p[i].mass[0] = 0;
    p[i].mass[1] = i + 0.1;
}

__global__ void copy_particles(Particle* to, const Particle* from) {
    to[threadIdx.x] = from[3 - threadIdx.x];
}

__global__ void add_up(const float* in) {
    atomicAdd(&count, 2u);
    if (threadIdx.x == 0) totals[blockIdx.x] = -static_cast<long long>(in[blockIdx.x + 7]) * (1ll << 40);
}

__global__ void by_rows(float** rows, __half* halves) { halves[threadIdx.x] = rows[1][threadIdx.x]; }

__global__ void pitched(char* base, int (*pairs)[2], Counter* counters) {
    int* row = reinterpret_cast<int*>(base + threadIdx.x * size_t(16));
    row[1] = -4;
    pairs[threadIdx.x][1] = row[1];
    counters[threadIdx.x].set(6);
}

__global__ void long_sum(const float* in, float* out, int n) {
    float sum = 0;
    for (int i = 0; i < n; ++i) sum += in[i];
    *out = sum;
}

// The first block has the last word.
__global__ void in_phases(int* data) {
    data[blockIdx.x] = int(blockIdx.x) + 5;
    cooperative_groups::this_grid().sync();
    if (blockIdx.x == 0) data[1] = data[2] + data[2];
}

template <class T>
T* on_device(const std::vector<T>& values) {
    T* array = nullptr;
    cudaMalloc(&array, values.size() * sizeof(T));
    cudaMemcpy(static_cast<void*>(array), static_cast<const void*>(values.data()), values.size() * sizeof(T),
               cudaMemcpyHostToDevice);
    return array;
}

// With an argument, the last launch reads past the end of its array.
int main(int words, char**) {
    std::vector<float> ramp(1000);
    for (size_t i = 0; i < ramp.size(); ++i) ramp[i] = float(i);
    float *in = on_device(ramp), *out = on_device(ramp);
    blur<<<2, 256>>>(in, out, 500);
    blur<<<2, 256>>>(in + 500, in, 500);  // both in one allocation
    cudaMemcpy(in, ramp.data(), 4000, cudaMemcpyHostToDevice);

    transpose<<<dim3(1, 3), dim3(8, 4)>>>(Matrix{8, in}, Matrix{12, out});
    reverse<<<1, 4, 40>>>(on_device<double>({0.5, 1.5, 2.5, 3.5}));
    reverse<<<1, 3, 18>>>(on_device<int>({10, 20, 30}));
    Particle* particles = on_device(std::vector<Particle>(8));
    make_particles<<<1, 4>>>(particles, in);
    copy_particles<<<1, 4>>>(particles + 4, particles);
    add_up<<<3, 5>>>(in);
    by_rows<<<1, 4>>>(on_device<float*>({out, in + 100}), on_device(std::vector<__half>(4)));
    pitched<<<1, 3>>>(on_device(std::vector<char>(48)),
                      reinterpret_cast<int(*)[2]>(on_device(std::vector<int>(6))),
                      on_device(std::vector<Counter>(3)));
    int* data = on_device<int>({0, 0, 0});
    void* arguments[] = {static_cast<void*>(&data)};
    cudaLaunchCooperativeKernel(in_phases, 3, 1, arguments);
    long_sum<<<1, 1>>>(in, out, 999 + words);
    cudaMemcpy(ramp.data(), out, 4000, cudaMemcpyDeviceToHost);
}

// Cooperative launches: each block keeps its shared memory while it waits for the grid.
#include <cooperative_groups.h>

#include "common.h"

namespace cg = cooperative_groups;

struct Steps {
    char count;
    double weight;
};

// Each step reads what the blocks at the other end wrote in the step before.
template <class T>
__global__ void mix(T* now, T* next, const Steps steps, short add) {
    __shared__ T first[64];
    extern __shared__ int sums[];
    const cg::grid_group grid = cg::this_grid();
    const int i = grid.thread_rank(), n = grid.size(), t = cg::this_thread_block().thread_rank();
    const int mirrored = blockDim.x * blockDim.y - 1 - t;
    first[t] = now[i];
    sums[t] = 0;
    for (int step = 0; step < steps.count; ++step) {
        next[i] = (T(now[n - 1 - i] * steps.weight) + now[(i + 41) % n] + add) % 1009;
        sums[t] += next[i];
        grid.sync();
        T* const old = now;
        now = next;
        next = old;
    }
    now[i] = first[mirrored] + sums[mirrored];
}

__device__ void wait_for(const cg::grid_group& group) { group.sync(); }

// The last block is only partly at work.
__global__ void share_of_total(int* v, int* total, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    atomicAdd(total, v[i]);
    cg::sync(cg::this_grid());
    v[i] = v[i] * 10000 / *total;
    wait_for(cg::this_grid());
    if (i == n - 1) *total = v[0];
}

__global__ void is_valid(int* out) { *out = cg::this_grid().is_valid(); }
__global__ void only_waits() { cg::this_grid().sync(); }

void show_some(const char* name, const int* device, size_t count) {
    long long digest = 0;
    for (const int value : on_host(device, count)) digest = (digest * 31 + value) % 1000003;
    printf("%s: %lld\n", name, digest);
}

int main() {
    int supported = 0;
    cudaDeviceGetAttribute(&supported, cudaDevAttrCooperativeLaunch, 0);
    printf("supported: %d\n", supported);

    int *now = numbers(6 * 35), *next = zeros(6 * 35);
    Steps steps{4, 3.0};
    short add = 7;
    void* to_mix[] = {&now, &next, &steps, &add};
    const void* const kept = reinterpret_cast<const void*>(mix<int>);
    cudaLaunchCooperativeKernel(kept, dim3(3, 2), dim3(7, 5), to_mix, 35 * sizeof(int), nullptr);
    show_some("through a void pointer", now, 6 * 35);
    cudaLaunchCooperativeKernel(mix<int>, 5, 42, to_mix, 42 * sizeof(int));
    show_some("by its own type", now, 6 * 35);

    int n = 40 * 33 - 20, *v = numbers(n), *total = zeros(1);
    void* to_share[] = {&v, &total, &n};
    cudaLaunchCooperativeKernel((void*)share_of_total, 40, 33, to_share);
    show_some("shares", v, n);
    show("first share", total, 1);

    cudaLaunchCooperativeKernel((void*)&is_valid, 1, 1, to_share + 1);
    show("valid in a cooperative launch", total, 1);

    puts(cudaGetErrorName(cudaLaunchCooperativeKernel((void*)only_waits, 5000, 1024, nullptr)));
    puts(cudaGetErrorString(cudaGetLastError()));
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

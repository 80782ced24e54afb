// Tests of __CUDA_ARCH__: kernels take the GPU's branch, and the host takes its own.
#include "common.h"

#ifdef __CUDACC__
#define EVERYWHERE __host__ __device__
#else
#define EVERYWHERE
#endif

#ifdef __CUDA_ARCH__
#define BUMP(place) atomicAdd(place, 1)
#else
#define BUMP(place) ++*(place)
#endif

EVERYWHERE const char* side() {
#ifdef __CUDA_ARCH__
    return "GPU";
#else
    return "CPU";
#endif
}

struct Counter {
    int* place;
    EVERYWHERE explicit Counter(int* at) : place{at} {}
    EVERYWHERE void operator()() const { BUMP(place); }
};

template <class T>
EVERYWHERE T width() {
#if __CUDA_ARCH__ > 0
    return 32;
#else
    return 1;
#endif
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 300
__device__ int from_neighbour(int x) { return __shfl_xor_sync(~0u, x, 1); }
#else
__device__ int from_neighbour(int x) { return x; }
#endif

__global__ void look(int* out) {
    const Counter count(out);
    count();
    int seen = 0;
#if __CUDA_ARCH__ >= 200
    seen = from_neighbour(threadIdx.x);
#endif
    if (threadIdx.x == 6) out[1] = seen, out[2] = side()[0], out[3] = width<int>();
}

int main() {
    int *out = zeros(4), own = 0;
    look<<<1, 64>>>(out);
    show("device", out, 4);
    const Counter count(&own);
    count();
    printf("host: %d %s %d\n", own, side(), width<int>());
}

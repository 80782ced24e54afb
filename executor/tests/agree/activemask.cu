#include "common.h"
// NVIDIA's warp-aggregated atomic; the results do not depend on the order.
__device__ int slot(int* c) {
    unsigned m = __activemask();
    int lane = threadIdx.x & 31, lead = __ffs(m) - 1, base = 0;
    if (lane == lead) base = atomicAdd(c, __popc(m));
    return __shfl_sync(m, base, lead) + __popc(m & ((1u << lane) - 1));
}
__global__ void k(int* a, int* b, int* c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (i % 3 == 0)
        a[slot(c)] = i;
    else if (i % 5 == 0)
        b[slot(c + 1)] = i;
}
int main() {
    auto a = zeros<int>(300), b = zeros<int>(300), c = zeros<int>(2);
    k<<<3, 128>>>(a, b, c, 300);
    show("count", c, 2);
    long s = 0, t = 0;
    for (int x : on_host(a, 300)) s += x;
    for (int x : on_host(b, 300)) t += x;
    printf("%ld %ld\n", s, t);
}

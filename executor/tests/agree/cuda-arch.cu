#include "common.h"
__host__ __device__ int where() {
#ifdef __CUDA_ARCH__
    return 1;
#else
    return 0;
#endif
}
__host__ __device__ void bump(int* p) {
#ifdef __CUDA_ARCH__
    atomicAdd(p, 1);
#else
    ++*p;
#endif
}
__global__ void k(int* o) {
    if (!threadIdx.x) {
        o[0] = where();
#if __CUDA_ARCH__ >= 200
        o[1] = 7;
#endif
    }
    bump(o + 2);
}
int main() {
    auto o = zeros<int>(3);
    k<<<1, 64>>>(o);
    show("device", o, 3);
    printf("host %d\n", where());
}

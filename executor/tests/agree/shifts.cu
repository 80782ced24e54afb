#include "common.h"
// A mask of n lanes with n = 32, and a rotation by 0. Undefined in ISO C++, common in CUDA: the GPU clamps
// the count.
__global__ void k(const int* n, unsigned* o) {
    int s = n[threadIdx.x];
    o[threadIdx.x] = (1u << s) - 1;
    o[4 + threadIdx.x] = 0xffffffffu >> s;
}
int main() {
    auto o = zeros<unsigned>(8);
    k<<<1, 4>>>(on_device(std::vector<int>{0, 31, 32, 33}), o);
    show("mask", o, 4);
    show("right", o + 4, 4);
}

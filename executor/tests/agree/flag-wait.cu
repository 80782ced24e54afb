#include "common.h"
// One warp waits for a flag that another warp of its block sets.
__global__ void wait(volatile int* flag, volatile int* v) {
    if (threadIdx.x == 32) {
        *v = 42;
        __threadfence();
        *flag = 1;
    }
    if (threadIdx.x == 0) {
        while (!*flag)
            ;
        __threadfence();
        v[1] = *v;
    }
}
int main() {
    auto l = zeros<int>(1), s = zeros<int>(2);
    wait<<<1, 64>>>(l, s);
    show("flag", s, 2);
}

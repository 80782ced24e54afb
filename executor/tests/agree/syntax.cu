// Right CUDA that is easy to misread.
#include "common.h"

extern __shared__ int room[];
__device__ int first_in_room() { return room[0]; }
extern __shared__ int room[];

__global__ void declared_twice(int* out) {
    room[0] = 5;
    *out = first_in_room();
}

__global__ void two_names(int* out) {
    extern __shared__ int one[], other[];
    __shared__ alignas(16) int aligned[4];
    one[1] = aligned[3] = 6;
    *out = other[1] + aligned[3] + int(uintptr_t(aligned) % 16);
}

__global__ void with_default(int* out, int* optional, int value = 3) { *out = optional ? 0 : value; }

template <class T>
__global__ void deduced(T* out, int* optional, long number) {
    *out = optional ? 0 : T(number + 1);
}

template <int Value>
__global__ void add(int* out) {
    atomicAdd(out, Value);
}

template <class T>
struct Two {
    static const int value = 2;
};

int main() {
    int* out = zeros(10);
    declared_twice<<<1, 1, 64>>>(out);
    two_names<<<1, 1, 64>>>(out + 1);
    with_default<<<1, 1>>>(out + 2, NULL);
    deduced<<<1, 1>>>(out + 3, NULL, 0L);
    deduced<int><<<1, 1>>>(out + 4, 0, 7);
    // clang-format off
    add<1<<3><<<1, 1>>>(out + 5);
    add<1><<<Two<std::vector<std::vector<int>>>::value, 4>>>(out + 6);
    add<(4 > 3) + (2 <= 3)><<<16 >> 3, 1 << 1>>>(out + 7);
    add<2 <= 3><<<1, Two<Two<Two<int>>>::value>>>(out + 8);
    // clang-format on
    with_default<<<1, 1>>>(out + 9, 0);
    show("results", out, 10);
}

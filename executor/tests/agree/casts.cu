#include "common.h"
// Plain casts. Undefined in ISO C++; CUDA's guide says that they clamp.
#include <cmath>
__global__ void k(const float* in, long long* o) {
    float x = in[threadIdx.x];
    o += threadIdx.x * 5;
    o[0] = (int)x;
    o[1] = (unsigned)x;
    o[2] = (unsigned char)x;
    o[3] = (short)x;
    o[4] = (long long)x;
}
int main() {
    std::vector<float> v{1.9f, -1.9f, 255.9f, 300.f, -20.f, 70000.f, 3e9f, -3e9f, 1e20f, NAN};
    auto o = zeros<long long>(50);
    k<<<1, 10>>>(on_device(v), o);
    for (int i = 0; i < 10; i++) {
        printf("%g int,unsigned,uchar,short,ll", v[i]);
        show("", o + 5 * i, 5);
    }
}

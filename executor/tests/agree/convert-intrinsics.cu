#include <cmath>
#include "common.h"
__global__ void k(const float* in, long long* o) {
    float x = in[threadIdx.x];
    o += threadIdx.x * 9;
    o[0] = __float2int_rn(x);
    o[1] = __float2int_rz(x);
    o[2] = __float2int_ru(x);
    o[3] = __float2int_rd(x);
    o[4] = __float2uint_rn(x);
    o[5] = __float2uint_rz(x);
    o[6] = __float2ll_rn(x);
    o[7] = __double2int_rn(x);
    o[8] = __float_as_int(__saturatef(x));
}
int main() {
    std::vector<float> v{0.5f, 1.5f, 2.5f, -0.5f, -1.5f, 3e9f, -3e9f, 1e20f, INFINITY, NAN};
    auto o = zeros<long long>(90);
    k<<<1, 10>>>(on_device(v), o);
    for (int i = 0; i < 10; i++) {
        printf("%g ", v[i]);
        show("", o + 9 * i, 9);
    }
}

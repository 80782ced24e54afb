// CUDA's own functions, to a few digits fewer than their types hold.
#include <cmath>

#include "common.h"

__device__ void put(const char* name, float single, double wide) {
    if (single == single) {
        printf("%s %.4g %.11g\n", name, single, wide);
    } else {
        printf("%s is NaN: %d\n", name, int(wide != wide));
    }
}

#define BOTH(name) put(#name, name##f(float(x)), name(x))

__global__ void of_one(double x) {
    BOTH(sinpi);
    BOTH(cospi);
    BOTH(rcbrt);
    BOTH(rsqrt);
    BOTH(erfinv);
    BOTH(erfcinv);
    BOTH(erfcx);
    BOTH(normcdf);
    BOTH(normcdfinv);
    BOTH(cyl_bessel_i0);
    BOTH(cyl_bessel_i1);
}

__global__ void of_several(double a, double b) {
    const float x = float(a), y = float(b), singles[] = {x, y, 2, y, 5};
    const double wides[] = {a, b, 2, b, 5};
    put("rhypot", rhypotf(x, y), rhypot(a, b));
    put("norm3d", norm3df(x, y, 2), norm3d(a, b, 2));
    put("norm4d", norm4df(x, y, 2, 3), norm4d(a, b, 2, 3));
    put("norm", normf(5, singles), norm(5, wides));
    put("rnorm3d", rnorm3df(x, y, 2), rnorm3d(a, b, 2));
    put("rnorm4d", rnorm4df(x, y, 2, 3), rnorm4d(a, b, 2, 3));
    put("rnorm", rnormf(5, singles), rnorm(5, wides));
    float sine, cosine;
    double wide_sine, wide_cosine;
    sincospif(x, &sine, &cosine);
    sincospi(a, &wide_sine, &wide_cosine);
    put("sincospi", sine + 2 * cosine, wide_sine + 2 * wide_cosine);
    put("fast", __exp10f(x) + __frsqrt_rn(x) + __fdividef(x, y), fdivide(a, b));
}

int main() {
    for (const double x : {0.0, 1e-30, 0.3, 0.9375, 1.0, 1.75, -0.625, -3.0, 8.125, 60.5, double(INFINITY)})
        of_one<<<1, 1>>>(x);
    of_several<<<1, 1>>>(0.3, -7.25);
    return cudaDeviceSynchronize();
}

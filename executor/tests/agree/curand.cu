// cuRAND's device functions. Whole and uniform numbers are a GPU's to the bit, and normal ones to the digits
// shown.
#include <curand.h>
#include <curand_kernel.h>

#include "common.h"

constexpr int threads = 3, draws = 9;

template <class State>
__global__ void seed(State* states) {
    curand_init(20240229, threadIdx.x * 1001, threadIdx.x * 7, &states[threadIdx.x]);
}

template <class State>
__global__ void draw(State* states, double* out) {
    State state = states[threadIdx.x];
    out += threadIdx.x * draws;
    out[0] = curand(&state);
    out[1] = curand_uniform(&state);
    out[2] = curand_uniform_double(&state);
    skipahead(12345ull, &state);
    out[3] = curand(&state);
    out[4] = curand_normal(&state);
    out[5] = curand_normal_double(&state);
    out[6] = curand_log_normal(&state, 0.5f, 0.25f);
    out[7] = curand_poisson(&state, 4.5);
    out[8] = curand_poisson(&state, 300.0);
    states[threadIdx.x] = state;
}

template <class State>
void show_draws(const char* name) {
    State* states;
    cudaMalloc(&states, threads * sizeof(State));
    double* out = zeros<double>(threads * draws);
    seed<<<1, threads>>>(states);
    for (int round = 0; round < 2; ++round) {
        draw<<<1, threads>>>(states, out);
        const std::vector<double> all = on_host(out, threads * draws);
        for (const double* x = all.data(); x != all.data() + all.size(); x += draws) {
            printf("%s: %.0f %a %a %.0f %.3f %.10f %.3f %.0f %.0f\n", name, x[0], x[1], x[2], x[3], x[4],
                   x[5], x[6], x[7], x[8]);
        }
    }
}

// Sobol's normal numbers come from the inverse of the distribution. These directions are the first
// dimension's.
__global__ void quasi(double* out) {
    unsigned directions[32];
    for (int bit = 0; bit < 32; ++bit) directions[bit] = 1u << (31 - bit);
    curandStateSobol32 state;
    curand_init(directions, 37, &state);
    out[0] = curand_uniform(&state);
    out[1] = curand_normal(&state);
}

int main() {
    show_draws<curandState>("xorwow");
    show_draws<curandStatePhilox4_32_10_t>("philox");
    show_draws<curandStateMRG32k3a>("mrg");
    double* out = zeros<double>(2);
    quasi<<<1, 1>>>(out);
    printf("sobol: %a %.4f\n", on_host(out, 2)[0], on_host(out, 2)[1]);
}

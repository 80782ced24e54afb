// Thrust and cuRAND. See cases.h.
#include <curand_kernel.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include <vector>

#include "cases.h"

__global__ void number(int* v, int n) {
    if (thread() < n) v[thread()] = n - thread();  // own_kernel: out-of-bounds
}

void own_kernel(bool wrong) {
    thrust::device_vector<int> v(40);
    number<<<1, 64>>>(thrust::raw_pointer_cast(v.data()), wrong ? 41 : 40);
    thrust::sort(v.begin(), v.end(), [] __device__(int a, int b) { return a % 7 < b % 7; });
    thrust::host_vector<int> part(v.begin(), v.begin() + 10);
}

void host_reads(bool wrong) {
    thrust::device_vector<int> v(8, 3);
    printf("%d", wrong ? *v.data().get() : int(v[0]));  // host_reads: device-pointer
}

void no_policy(bool wrong) {
    int* raw = zeros(8);
    if (wrong) printf("%d", thrust::reduce(raw, raw + 8));  // no_policy: device-pointer
    printf("%d", thrust::reduce(thrust::device, raw, raw + 8));
}

void host_range(bool wrong) {
    std::vector<int> on_host(8);
    int* raw = wrong ? on_host.data() : zeros(8);
    printf("%d", thrust::reduce(thrust::device, raw, raw + 8));  // host_range: host-pointer
}

void long_range(bool wrong) {
    thrust::device_vector<int> v(8);
    printf("%d", thrust::reduce(v.begin(), v.end()));
    printf("%d", thrust::reduce(v.begin(), v.end() + wrong));  // long_range: out-of-bounds
}

void half_filled(bool wrong) {
    int* raw;
    cudaMalloc(&raw, 64 * sizeof(int));
    number<<<1, wrong ? 32 : 64>>>(raw, 64);
    thrust::sort(thrust::device, raw, raw + 64);  // half_filled: unwritten-read
}

void stale_pointer(bool wrong) {
    thrust::device_vector<int> v(8);
    int* const before = v.data().get();
    v.resize(100);  // stale_pointer
    int* const raw = wrong ? before : v.data().get();
    // next line: stale_pointer: use-after-free
    thrust::for_each(v.begin() + 8, v.begin() + 9, [=] __device__(int x) { raw[x] = 1; });
}

__global__ void fill(int* v) { v[thread()] = 1; }  // other_stream

void other_stream(bool wrong) {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    thrust::device_vector<int> v(8);
    fill<<<1, 8, 0, stream>>>(v.data().get());
    const auto policy = thrust::cuda::par.on(wrong ? nullptr : stream);
    printf("%d", thrust::reduce(policy, v.begin(), v.end()));  // other_stream: race
}

__global__ void seed(curandState* states) { curand_init(7, thread(), 3, &states[thread()]); }
__global__ void draw(curandState* states, float* out, int each) {
    curandState* own = &states[thread() / each];
    out[thread()] = curand_normal(own);  // unseeded: unwritten-read; one_state: race
}

void draw_numbers(int seeded, int each) {
    curandState* states;
    cudaMalloc(&states, 8 * sizeof(curandState));
    seed<<<1, seeded>>>(states);
    draw<<<1, 8>>>(states, zeros<float>(8), each);
}
void unseeded(bool wrong) { draw_numbers(wrong ? 4 : 8, 1); }
void one_state(bool wrong) { draw_numbers(8, wrong ? 8 : 1); }

int main(int, char** arguments) {
    return run_case(arguments, {CASE(own_kernel), CASE(host_reads), CASE(no_policy), CASE(host_range),
                                CASE(long_range), CASE(half_filled), CASE(stale_pointer), CASE(other_stream),
                                CASE(unseeded), CASE(one_state)});
}

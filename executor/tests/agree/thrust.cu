// Thrust's vectors and algorithms, between a program's own kernels.
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_free.h>
#include <thrust/device_malloc.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <list>

#include "common.h"

struct IsOdd {
    __host__ __device__ bool operator()(int x) const { return x % 2; }
};

struct Where {
    __host__ __device__ int operator()(int) const {
#ifdef __CUDA_ARCH__
        return 1;
#else
        return 100;
#endif
    }
};

__global__ void scramble(int* v) { v[threadIdx.x] = v[threadIdx.x] * v[threadIdx.x] % 11; }
__global__ void sort_rows(int* v) { thrust::sort(thrust::seq, v + 4 * threadIdx.x, v + 4 * threadIdx.x + 4); }

void print(const char* name, const thrust::host_vector<int>& values) {
    printf("%s:", name);
    for (const int value : values) printf(" %d", value);
    printf("\n");
}

int main() {
    thrust::device_vector<int> v(12), places(12);
    thrust::sequence(v.begin(), v.end(), 3);
    scramble<<<1, 12>>>(thrust::raw_pointer_cast(v.data()));
    v[2] = v[0] + 5;
    sort_rows<<<1, 3>>>(v.data().get());
    print("rows", v);
    cudaPointerAttributes memory;
    cudaPointerGetAttributes(&memory, v.data().get());
    printf("device memory: %d\n", memory.type == cudaMemoryTypeDevice);

    thrust::sequence(places.begin(), places.end());
    thrust::stable_sort_by_key(v.begin(), v.end(), places.begin());
    print("places", places);
    thrust::device_vector<int> keys(12), counts(12);
    const auto ends = thrust::reduce_by_key(v.begin(), v.end(), thrust::constant_iterator<int>(1),
                                            keys.begin(), counts.begin());
    counts.resize(ends.second - counts.begin());
    counts.push_back(*thrust::max_element(v.begin(), v.end()));
    print("counts", counts);

    const std::list<short> listed{5, -2, 7, 4, 9};
    thrust::device_vector<int> converted(listed.begin(), listed.end());
    const thrust::device_ptr<int> odd = thrust::device_malloc<int>(5);
    const int kept = thrust::copy_if(converted.begin(), converted.end(), odd, IsOdd()) - odd;
    show("odd", odd.get(), kept);
    thrust::device_free(odd);

    cudaStream_t stream;
    cudaStreamCreate(&stream);
    int* raw = numbers(9);
    thrust::exclusive_scan(thrust::cuda::par.on(stream), raw, raw + 9, raw);
    show("scan", raw, 9);

    const thrust::counting_iterator<int> zero(0);
    printf("on the device %d, on the host %d\n",
           thrust::transform_reduce(zero, zero + 3, Where(), 0, thrust::plus<int>()),
           thrust::transform_reduce(thrust::host, zero, zero + 3, Where(), 0, thrust::plus<int>()));
    // Added one after another, these come to 9999.
    const thrust::constant_iterator<float> tenth(0.1f);
    printf("tenths: %.0f\n", thrust::reduce(tenth, tenth + 100000));
}

// Threads that never come together, and arithmetic whose result C++ leaves open. See cases.h.
#include "cases.h"

__global__ void weigh(int* out, bool wrong) {
    __shared__ int weight;
    for (int round = 0; round < 3; ++round) {
        const bool is_idle = thread() % 5 == 4 && round == 1;
        if (wrong && is_idle) continue;  // skipped_by_continue: barrier
        if (threadIdx.x == 0) weight = round;
        __syncthreads();  // skipped_by_continue
        for (int i = 0; i < thread() % 3; ++i) {
            if (i == 1) continue;
            out[thread()] += weight;
        }
        __syncthreads();
    }
}
void skipped_by_continue(bool wrong) { weigh<<<2, 64>>>(zeros(128), wrong); }

__device__ void wait_for_all() {
    __syncthreads();  // skipped_by_branch: barrier
}
__global__ void take_rounds(bool wrong) {
    int round = 0;
    while (++round < 3) {
        if (round == (wrong ? 1 + thread() / 32 : 2)) wait_for_all();
    }
}
void skipped_by_branch(bool wrong) { take_rounds<<<1, 64>>>(wrong); }

// Threads start at different indices, and some return early.
__global__ void stride(int* v, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        v[i] = i;
        __syncthreads();
    }
}
void strides(bool) { stride<<<1, 64>>>(zeros(150), 150); }

__global__ void count_in(int* global_lock, int* sum, bool wrong) {
    __shared__ int own_lock;
    if (threadIdx.x == 0) own_lock = 0;
    __syncthreads();
    int* lock = global_lock ? global_lock : &own_lock;
    while (atomicExch(lock, 1) != 0) continue;  // shared_lock, global_lock
    atomicAdd(sum, 1);
    if (wrong) __syncthreads();  // shared_lock, global_lock: deadlock
    atomicExch(lock, 0);
}
void shared_lock(bool wrong) { count_in<<<3, 64>>>(nullptr, zeros(1), wrong); }
void global_lock(bool wrong) { count_in<<<3, 64>>>(zeros(1), zeros(1), wrong); }

__global__ void await(int* flags, bool wrong) {
    if (threadIdx.x == 40 && !wrong) atomicAdd(flags + blockIdx.x, 1);
    if (threadIdx.x == 0) {
        while (atomicAdd(flags + blockIdx.x, 0) == 0) continue;  // flag_never_set: deadlock
    }
}
void flag_never_set(bool wrong) { await<<<2, 64>>>(zeros(2), wrong); }

// It looks like a wait, but it counts.
__global__ void try_often(int* flag) {
    if (threadIdx.x == 0) {
        for (int tries = 0; tries < 500000 && atomicAdd(flag, 0) == 0; ++tries) continue;
    }
    __syncthreads();
}
void bounded_wait(bool) { try_often<<<1, 64>>>(zeros(1)); }

__global__ void darken(unsigned char* pixels, float by) {
    pixels[thread()] = float(thread()) - by;  // negative_pixel: cast
}
void negative_pixel(bool wrong) { darken<<<1, 8>>>(zeros<unsigned char>(8), wrong ? 3 : 0.5f); }

__global__ void make_masks(unsigned* masks) {
    masks[thread()] = (1u << thread()) - 1;  // whole_mask: shift
}
void whole_mask(bool wrong) { make_masks<<<1, wrong ? 33 : 32>>>(zeros<unsigned>(33)); }

__global__ void share_out(long long* shares, int first) {
    shares[thread()] = (1ll << 40) / (first + thread());  // by_zero: division
}
void by_zero(bool wrong) { share_out<<<1, 8>>>(zeros<long long>(8), wrong ? 0 : 1); }

__host__ __device__ void bump(int* place) {
#ifdef __CUDA_ARCH__
    asm volatile("red.global.add.s32 [%0], 1;" ::"l"(place));  // branch_in_ptx: host-branch
#else
    ++*place;
#endif
}
__global__ void bump_all(int* place) { bump(place); }
void branch_in_ptx(bool wrong) {
    int own = 0;
    bump(&own);
    if (wrong) bump_all<<<1, 64>>>(zeros(1));
}

int main(int, char** arguments) {
    return run_case(arguments,
                    {CASE(skipped_by_continue), CASE(skipped_by_branch), CASE(strides), CASE(shared_lock),
                     CASE(global_lock), CASE(flag_never_set), CASE(bounded_wait), CASE(negative_pixel),
                     CASE(whole_mask), CASE(by_zero), CASE(branch_in_ptx)});
}

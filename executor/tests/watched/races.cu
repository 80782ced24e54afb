// Races, barriers and shuffles.
#include "cases.h"

__global__ void mirror(int* out, int partner, int wait) {
    __shared__ int tile[64];
    tile[threadIdx.x] = 0;
    __syncthreads();
    tile[threadIdx.x] = thread();  // in_a_warp, between_warps, warp_wait_only, half_warp_wait: race
    if (wait == 64) __syncthreads();
    if (wait == 32) __syncwarp();
    if (wait == 16) __syncwarp(threadIdx.x & 16 ? 0xffff0000 : 0xffff);
    out[thread()] = tile[threadIdx.x ^ partner];  // in_a_warp, between_warps, warp_wait_only, half_warp_wait
}
void in_a_warp(bool wrong) { mirror<<<1, 64>>>(zeros(64), 1, wrong ? 0 : 32); }
void between_warps(bool wrong) { mirror<<<1, 64>>>(zeros(64), 32, wrong ? 0 : 64); }
void warp_wait_only(bool wrong) { mirror<<<1, 64>>>(zeros(64), wrong ? 32 : 16, 32); }
void half_warp_wait(bool wrong) { mirror<<<1, 64>>>(zeros(64), wrong ? 16 : 8, 16); }

__global__ void reuse_tile(int* out, bool wrong) {
    __shared__ int tile[64];
    for (int turn = 0; turn < 2; turn++) {
        tile[threadIdx.x] = turn;  // second_barrier: race
        __syncthreads();
        out[thread()] += tile[63 - threadIdx.x];  // second_barrier
        if (!wrong) __syncthreads();
    }
}
void second_barrier(bool wrong) { reuse_tile<<<1, 64>>>(zeros(64), wrong); }

__global__ void in_step(int* out, bool wrong) {
    __shared__ volatile int sums[64];
    sums[threadIdx.x] = sums[threadIdx.x + 32] = 1;
    __syncthreads();
    for (int gap = 16; gap > 0; gap /= 2) {
        const int other = sums[threadIdx.x + gap];  // volatile_warp
        if (!wrong) __syncwarp();
        sums[threadIdx.x] = sums[threadIdx.x] + other;  // volatile_warp: race
        if (!wrong) __syncwarp();
    }
    if (threadIdx.x == 0) *out = sums[0];
}
void volatile_warp(bool wrong) { in_step<<<1, 32>>>(zeros(1), wrong); }

__global__ void shift(const int* in, int* out) {
    const int left = in[(thread() + 63) % 64];  // between_blocks, between_streams, non_blocking
    __syncthreads();
    out[thread()] = left;  // between_blocks: race
}
void between_blocks(bool wrong) {
    int* v = zeros(64);
    shift<<<2, 32>>>(v, wrong ? v : zeros(64));
}

__device__ int total;
__global__ void add_one(bool wrong) {
    if (!wrong) atomicAdd(&total, 1);
    if (wrong) total++;  // device_variable: race
}
void device_variable(bool wrong) { add_one<<<2, 1>>>(wrong); }

__global__ void clear_and_add(int* sum, bool wrong) {
    if (wrong && thread() == 0) *sum = 0;  // cleared_in_kernel: race
    __syncthreads();
    atomicAdd(sum, 1);  // cleared_in_kernel
}
void cleared_in_kernel(bool wrong) { clear_and_add<<<2, 32>>>(zeros(1), wrong); }

__global__ void store(int* out, int each, int value) {
    // next line: same_value: same-value-race
    // next line: other_values: race
    // next line: host_writes, host_waits_for_another
    out[thread() * each] = 1 + thread() * value;
}
void same_value(bool wrong) { store<<<2, 32>>>(zeros(64), !wrong, 0); }
void other_values(bool wrong) { store<<<2, 32>>>(zeros(64), !wrong, 1); }

__global__ void all_set_last_reads(int* flag, int* out) {
    *flag = 1;  // same_value_read: race
    out[thread()] = 0;
    if (threadIdx.x == blockDim.x - 1) out[thread()] = *flag;  // same_value_read
}
void same_value_read(bool wrong) { all_set_last_reads<<<1, wrong ? 8 : 1>>>(zeros(1), zeros(8)); }

__global__ void add_in_block(int* sum) {
    atomicAdd_block(sum, 1);  // block_atomic: race
}
void block_atomic(bool wrong) { add_in_block<<<1 + wrong, 64>>>(zeros(1)); }

__global__ void last_block_sums(int* parts, unsigned* done, bool wrong) {
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        parts[blockIdx.x] = 1;  // no_fence: race
        if (!wrong) __threadfence();
        is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last && threadIdx.x == 0 && !wrong) *done = 0;
    if (is_last) atomicAdd(&total, parts[threadIdx.x]);  // no_fence
}
void no_fence(bool wrong) { last_block_sums<<<4, 4>>>(zeros(4), zeros<unsigned>(1), wrong); }

__global__ void locked(int* locks, int* counter, bool wrong) {
    int* lock = locks + (wrong ? blockIdx.x : 0);
    while (atomicCAS(lock, 0, 1) != 0) continue;
    __threadfence();
    ++*counter;  // two_locks: race
    __threadfence();
    if (blockIdx.x % 2) atomicExch(lock, 0);
    if (blockIdx.x % 2 == 0) *lock = 0;
}
void two_locks(bool wrong) { locked<<<3, 1>>>(zeros(3), zeros(1), wrong); }

// The first warp waits for the second.
__global__ void hand_over(int* data, int* flag, bool wrong) {
    if (threadIdx.x == 32) {
        if (wrong) __threadfence();
        data[0] = 1;  // early_fence: race
        if (!wrong) __threadfence();
        atomicExch(flag, 1);
    } else if (threadIdx.x == 0) {
        while (*static_cast<volatile int*>(flag) == 0) continue;
        data[1] = data[0];  // early_fence
    }
}
void early_fence(bool wrong) { hand_over<<<1, 64>>>(zeros(2), zeros(1), wrong); }

__global__ void spin(int* flag, bool wrong) {
    if (threadIdx.x == 32) atomicExch(flag, 1);                                  // plain_flag: race
    while (threadIdx.x == 0 && !(wrong ? *flag : atomicAdd(flag, 0))) continue;  // plain_flag
}
void plain_flag(bool wrong) { spin<<<1, 64>>>(zeros(1), wrong); }

__global__ void raise_to(int* most, bool wrong) {
    int seen = *most;                             // check_then_add
    if (wrong && seen < 100) atomicAdd(most, 1);  // check_then_add: race
    while (!wrong && seen < thread() % 50) seen = atomicCAS(most, seen, thread() % 50);
}
void check_then_add(bool wrong) { raise_to<<<2, 64>>>(zeros(1), wrong); }

cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, flags);
    return stream;
}

void between_streams(bool wrong) {
    int *v = zeros(64), *out = zeros(64);
    cudaStream_t first = new_stream(), second = new_stream();
    cudaEvent_t read = nullptr;
    cudaEventCreate(&read);
    shift<<<1, 64, 0, first>>>(v, out);
    cudaEventRecord(read, first);
    if (!wrong) cudaStreamWaitEvent(second, read);
    cudaMemsetAsync(v, 1, 64, second);  // between_streams: race
}
void non_blocking(bool wrong) {
    int *v = zeros(64), *out = zeros(64), host[64] = {};
    cudaDeviceSynchronize();
    shift<<<1, 64, 0, new_stream(wrong ? cudaStreamNonBlocking : cudaStreamDefault)>>>(v, out);
    cudaMemcpy(v, host, sizeof host, cudaMemcpyHostToDevice);  // non_blocking: race
}

void host_writes(bool wrong) {
    int* v = nullptr;
    cudaMallocManaged(&v, 65 * sizeof(int));
    store<<<1, 64>>>(v, 1, 1);  // host_writes: race
    v[wrong ? 63 : 64] = 0;     // host_writes
}
void host_waits_for_another(bool wrong) {
    int* v = nullptr;
    cudaMallocHost(&v, 64 * sizeof(int));
    cudaStream_t used = new_stream(), other = new_stream();
    store<<<1, 64, 0, used>>>(v, 1, 1);  // host_waits_for_another: race
    cudaStreamSynchronize(wrong ? other : used);
    printf("%d\n", v[1]);  // host_waits_for_another
}
void saved_too_early(bool wrong) {
    int* pinned = nullptr;
    cudaMallocHost(&pinned, 128);
    cudaMemcpyAsync(pinned, zeros(32), 128, cudaMemcpyDeviceToHost);  // saved_too_early: race
    if (!wrong) cudaDeviceSynchronize();
    fwrite(pinned, 4, 32, stdout);  // saved_too_early
}
void buffer_reused(bool wrong) {
    int *pinned = nullptr, *v = zeros(64);
    cudaMallocHost(&pinned, 128);
    for (int half = 0; half < 2; half++) {
        memset(pinned, half, 128);                                            // buffer_reused
        cudaMemcpyAsync(v + 32 * half, pinned, 128, cudaMemcpyHostToDevice);  // buffer_reused: race
        if (!wrong) cudaDeviceSynchronize();
    }
}

__global__ void two_ways(int* out, unsigned first_way) {
    if (threadIdx.x < first_way) {
        __syncthreads();  // barrier_in_branch: barrier
        out[thread()] = 1;
    } else {
        out[thread()] = 2;
        __syncthreads();  // barrier_in_branch
    }
}
void barrier_in_branch(bool wrong) { two_ways<<<1, 64>>>(zeros(64), wrong ? 32 : 64); }

__device__ void wait_for_all() {
    __syncthreads();  // barrier_in_helper: barrier
}
__global__ void two_calls(int* out, unsigned first_way) {
    if (threadIdx.x < first_way) {
        wait_for_all();  // barrier_in_helper
        out[thread()] = 1;
    } else {
        out[thread()] = 2;
        wait_for_all();  // barrier_in_helper
    }
}
void barrier_in_helper(bool wrong) { two_calls<<<1, 64>>>(zeros(64), wrong ? 32 : 64); }

__global__ void warp_sum(int* out, int n, bool wrong) {
    if (wrong && thread() >= n) return;
    int sum = thread() < n;
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0u, sum, gap);  // absent_lane: shuffle
    if (thread() == 0) *out = sum;
}
void absent_lane(bool wrong) { warp_sum<<<1, 32>>>(zeros(1), 20, wrong); }

// Right, whatever they look like: neighbouring bytes, an early return, and a fence by each thread.
__global__ void taught_habits(char* bytes, unsigned* done, int* sum) {
    __shared__ bool is_last;
    if (threadIdx.x >= 40) return;
    bytes[blockIdx.x * 40 + threadIdx.x] = 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) is_last = atomicAdd(done, 1) == gridDim.x - 1;
    __syncthreads();
    if (is_last && threadIdx.x < 30) atomicAdd(sum, reinterpret_cast<int*>(bytes)[threadIdx.x]);
}
void habits(bool) { taught_habits<<<3, 64>>>(zeros<char>(120), zeros<unsigned>(1), zeros(1)); }

// Each chunk has a stream, and a copy to ordinary memory waits by itself.
void chunks(bool) {
    int *v = zeros(100), *pinned = nullptr, ordinary[25];
    cudaMallocHost(&pinned, 100 * sizeof(int));
    for (int at = 0; at < 100; at += 25) {
        cudaStream_t stream = new_stream();
        store<<<1, 25, 0, stream>>>(v + at, 1, 1);
        cudaMemcpyAsync(pinned + at, v + at, sizeof ordinary, cudaMemcpyDeviceToHost, stream);
        if (at == 50) cudaMemcpyAsync(ordinary, v + at, sizeof ordinary, cudaMemcpyDeviceToHost, stream);
    }
    printf("%d\n", pinned[60]);
}

int main(int, char** arguments) {
    return run_case(arguments, {CASE(in_a_warp),
                                CASE(between_warps),
                                CASE(warp_wait_only),
                                CASE(half_warp_wait),
                                CASE(second_barrier),
                                CASE(volatile_warp),
                                CASE(between_blocks),
                                CASE(device_variable),
                                CASE(cleared_in_kernel),
                                CASE(same_value),
                                CASE(other_values),
                                CASE(no_fence),
                                CASE(two_locks),
                                CASE(early_fence),
                                CASE(check_then_add),
                                CASE(between_streams),
                                CASE(non_blocking),
                                CASE(host_writes),
                                CASE(host_waits_for_another),
                                CASE(buffer_reused),
                                CASE(barrier_in_branch),
                                CASE(absent_lane),
                                CASE(habits),
                                CASE(chunks),
                                CASE(plain_flag),
                                CASE(same_value_read),
                                CASE(block_atomic),
                                CASE(saved_too_early),
                                CASE(barrier_in_helper)});
}

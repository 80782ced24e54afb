// Cooperative launches, and grid.sync(). See cases.h.
#include <cooperative_groups.h>

#include "cases.h"

namespace cg = cooperative_groups;

template <class... Parameters>
void launch_together(void (*kernel)(Parameters...), int blocks, int threads, Parameters... arguments) {
    void* pointers[] = {(void*)&arguments...};
    cudaLaunchCooperativeKernel((void*)kernel, blocks, threads, pointers, 512);  // too_many: refused-launch
}

__global__ void mirror(int* a, int* b) {
    const cg::grid_group all = cg::this_grid();
    a[thread()] = thread();
    all.sync();  // plain_launch
    b[thread()] = a[all.size() - 1 - thread()];
}

void plain_launch(bool wrong) {
    if (!wrong) return launch_together(mirror, 3, 40, zeros(120), zeros(120));
    mirror<<<3, 40>>>(zeros(120), zeros(120));  // plain_launch: grid-sync
}

// An A100 has 108 multiprocessors, each with room for 32 small blocks.
void too_many(bool wrong) { launch_together(mirror, wrong ? 108 * 32 + 1 : 108, 1, zeros(108), zeros(108)); }

__global__ void rotate(int* v, bool wrong) {
    for (int step = 0; step < 3; ++step) {
        const int next = v[(thread() + 50) % 120];  // one_sync_of_two
        cg::this_grid().sync();
        v[thread()] = next;  // one_sync_of_two: race
        wrong ? __syncthreads() : cg::this_grid().sync();
    }
}
void one_sync_of_two(bool wrong) { launch_together(rotate, 3, 40, zeros(120), wrong); }

__global__ void leave_early(int n) {
    if (thread() >= n) return;
    cg::this_grid().sync();  // absent_block: grid-sync
}
void absent_block(bool wrong) { launch_together(leave_early, 3, 40, wrong ? 80 : 81); }

// Only what the block itself has written counts, however many turns the others have had since.
__global__ void keep(int* out, bool wrong) {
    __shared__ int fixed[40];
    extern __shared__ int sized[];
    if (!wrong || blockIdx.x != 1) fixed[threadIdx.x] = thread();
    cg::this_grid().sync();
    sized[threadIdx.x] = 1;
    cg::this_grid().sync();
    cg::this_grid().sync();
    out[thread()] = sized[39 - threadIdx.x];
    out[thread()] += fixed[39 - threadIdx.x];  // own_shared: unwritten-read
}
void own_shared(bool wrong) {
    for (int twice = 0; twice < 2; ++twice) launch_together(keep, 3, 40, zeros(120), wrong && twice);
}

// The other blocks wait for the one that is stopped, which is no second mistake.
__global__ void follow(int* v) {
    if (blockIdx.x == 1) v[threadIdx.x] = 1;  // stopped_block: null-pointer
    cg::this_grid().sync();
}
void stopped_block(bool wrong) { launch_together(follow, 3, 40, wrong ? nullptr : zeros(40)); }

int main(int, char** arguments) {
    return run_case(arguments, {CASE(plain_launch), CASE(too_many), CASE(one_sync_of_two), CASE(absent_block),
                                CASE(own_shared), CASE(stopped_block)});
}

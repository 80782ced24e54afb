// Built for the host executor and by nvcc, so a GPU checks that the expected values are CUDA's.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <cmath>
#include <thread>
#include <vector>

#ifdef CUDA_LABS_HOST
#include "executor/runtime/errors.h"
#endif

namespace {

namespace cg = cooperative_groups;

using Ints = std::vector<int>;
constexpr unsigned all_lanes = ~0u;

// Device integers that start as 0.
class Cells {
  public:
    explicit Cells(size_t count) : count_(count) {
        cudaMalloc(&data, count * sizeof(int));
        cudaMemset(data, 0, count * sizeof(int));
    }
    Cells(const Cells&) = delete;
    ~Cells() { cudaFree(data); }

    Ints read() const {
        Ints values(count_);
        EXPECT_EQ(cudaGetLastError(), cudaSuccess);
        EXPECT_EQ(cudaMemcpy(values.data(), data, count_ * sizeof(int), cudaMemcpyDeviceToHost), cudaSuccess);
        return values;
    }

    int* data = nullptr;

  private:
    size_t count_;
};

template <class Formula>
Ints table(int count, Formula formula) {
    Ints values(count);
    for (int i = 0; i < count; ++i) values[i] = formula(i);
    return values;
}

__global__ void add_own_index(int* out) {
    const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    const unsigned i = block * blockDim.x * blockDim.y * blockDim.z + thread;
    out[i] += i;
}

TEST(Executor, EveryThreadRunsOnceInLaunchesFromSeveralHostThreads) {
    const auto work = [] {
        Cells out(7 * 5 * 3 * 66);
        for (int i = 0; i < 20; ++i) add_own_index<<<dim3(7, 5, 3), dim3(3, 11, 2)>>>(out.data);
        EXPECT_EQ(out.read(), table(7 * 5 * 3 * 66, [](int i) { return 20 * i; }));
    };
    std::thread first(work), second(work);
    work();
    first.join();
    second.join();
}

namespace forms {
template <int Scale, class T>
__global__ void scaled(int* out, T value) {
    *out = Scale * value;
}
__global__ void overloaded(int* out, int) { *out = 1; }
__global__ void overloaded(int* out, float) { *out = 2; }
__global__ void __launch_bounds__(32) defaulted(int* out, const int* in, int more = 7) {
    atomicAdd(out, in ? *in : more++);
}
}  // namespace forms

TEST(Executor, LaunchesResolveAsCallsDo) {
    Cells out(8);
    int* next = out.data;  // an argument is evaluated once, not once for each thread
    void (*const pointers[])(int*, int) = {forms::overloaded, forms::scaled<5, int>};
    forms::scaled<(4 > 3) + 2, short><<<1, 1>>>(next++, 11);
    forms::scaled<4><<<1, 1, 0>>>(next++, 2.5f);
    forms::overloaded<<<1, 1, 0, nullptr>>>(next++, 0);
    forms::overloaded<<<dim3(1, 1),  // a comment that holds >>>(
                        (64 >> 6)>>>(next++, 0.0f);
    pointers[1]<<<1, 1>>>(next++, 3);
    if (next) (*pointers[0])<<<1, 1>>>(next++, 3);
    forms::defaulted<<<2, 3>>>(next++, nullptr);
    forms::defaulted<<<1, 2>>>(next++, NULL, 4);  // NOLINT(modernize-use-nullptr)
    EXPECT_EQ(out.read(), (Ints{33, 10, 1, 2, 15, 1, 42, 8}));
    EXPECT_EQ(sizeof "k<<<1, 1>>>()", 14u);
}

__global__ void add_to(int& sum, int more) { atomicAdd(&sum, more); }
template <class T>
__global__ void copy_to(T& to, const T& from) {
    to = from;
}

TEST(Executor, AReferenceParameterNamesDeviceMemory) {
    Cells out(2);
    add_to<<<2, 3>>>(out.data[0], 7);
    copy_to<<<1, 1>>>(out.data[1], out.data[0]);
    EXPECT_EQ(out.read(), (Ints{42, 42}));
}

// Each round moves every value one place. Threads from `stay` on leave at once.
template <bool Barriers>
__global__ void rotate(int* out, int stay, int rounds) {
    __shared__ int fixed[1024];
    extern __shared__ __align__(16) int sized[];
    const int t = threadIdx.x;
    if (t >= stay) return;
    int value = blockIdx.x * stay + t;
    for (int round = 0; round < rounds; ++round) {
        int* ring = round % 2 ? fixed : sized;
        ring[t] = value;
        if (Barriers) __syncthreads();
        value = ring[(t + 1) % stay];
    }
    out[blockIdx.x * stay + t] = value;
}

TEST(Executor, BarriersOrderSharedMemoryAndDoNotWaitForThreadsThatLeft) {
    for (const int2 shape : {int2{1, 1}, int2{77, 77}, int2{200, 45}, int2{1024, 1024}}) {
        const int stay = shape.y;
        Cells out(3 * stay);
        rotate<true><<<3, shape.x, stay * sizeof(int)>>>(out.data, stay, 5);
        EXPECT_EQ(out.read(), table(3 * stay, [&](int i) { return i / stay * stay + (i + 5) % stay; }));
    }
}

__global__ void vote(int* out) {
    const int t = threadIdx.x;
    const int results[] = {__syncthreads_count(t % 3 == 0),
                           !!__syncthreads_or(t == 69),
                           !!__syncthreads_or(0),
                           !!__syncthreads_and(t < 70),
                           !!__syncthreads_and(t != 40),
                           int(__ballot_sync(all_lanes, t % 8 == 1)),
                           !!__any_sync(all_lanes, t == 31),
                           !!__all_sync(all_lanes, t != 31),
                           !!__all_sync(all_lanes, 2)};
    if (t < 9) out[t] = results[t];
}

TEST(Executor, Votes) {
    Cells out(9);
    vote<<<1, 70>>>(out.data);
    EXPECT_EQ(out.read(), (Ints{24, 1, 0, 1, 0, 0x02020202, 1, 0, 1}));
}

__global__ void shuffle(int* out) {
    const int t = threadIdx.y * blockDim.x + threadIdx.x;
    out += t;
    out[0] = __shfl_sync(all_lanes, t, -3, 8);
    out[64] = __shfl_up_sync(all_lanes, t, 3, 16);
    out[128] = int(__shfl_down_sync(all_lanes, t + 1e15, 5) - 1e15);
    out[192] = int(__shfl_xor_sync(all_lanes, float(t), 9, 8));
    // The two halves of a warp part, and meet among themselves a different number of times.
    int value = t;
    if (t % 2) {
        for (int i = 0; i < 3; ++i) value = __shfl_sync(0xaaaaaaaa, value, t + 2);
    } else {
        value = __shfl_xor_sync(0x55555555, value, 2);
    }
    out[256] = __shfl_xor_sync(all_lanes, value, 1);
}

TEST(Executor, Shuffles) {
    Cells out(5 * 64);
    shuffle<<<1, dim3(4, 16)>>>(out.data);
    const Ints values = out.read();
    const auto row = [&](int i) { return Ints(values.begin() + 64 * i, values.begin() + 64 * (i + 1)); };
    EXPECT_EQ(row(0), table(64, [](int t) { return t / 8 * 8 + 5; }));
    EXPECT_EQ(row(1), table(64, [](int t) { return t % 16 < 3 ? t : t - 3; }));
    EXPECT_EQ(row(2), table(64, [](int t) { return t % 32 > 26 ? t : t + 5; }));
    EXPECT_EQ(row(3), table(64, [](int t) { return t % 16 < 8 ? t : t ^ 9; }));
    EXPECT_EQ(row(4), table(64, [](int t) { return t % 2 ? t ^ 3 : t / 32 * 32 + (t + 7) % 32; }));
}

__global__ void contend(int* out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(out, i);
    atomicMin(out + 1, 7 - i);
    atomicMax(out + 2, i);
    atomicOr(out + 3, 1 << i % 5);
    atomicInc(reinterpret_cast<unsigned*>(out + 4), 6);
    atomicDec(reinterpret_cast<unsigned*>(out + 5), 6);
    atomicAdd(reinterpret_cast<float*>(out + 6), 1);
    if (atomicCAS(out + 7, 0, 9) == 0) atomicSub(out + 8, 1);
}

TEST(Executor, Atomics) {
    Cells out(9);
    contend<<<256, 128>>>(out.data);
    EXPECT_EQ(out.read(), (Ints{16384 * 32767, -32760, 32767, 31, 1, 6, 0x47000000, 9, -1}));
}

__global__ void contend_in_block(int* out) {
    const int t = threadIdx.x;
    out += 5 * blockIdx.x;
    atomicAdd_block(out, t);
    atomicMax_block(out + 1, t + blockIdx.x);
    atomicXor_block(out + 2, t + 1);
    if (atomicCAS_block(out + 3, 0, 9) == 0) atomicExch_block(out + 4, 6);
}

TEST(Executor, AtomicsOfOneBlock) {
    Cells out(10);
    contend_in_block<<<2, 100>>>(out.data);
    EXPECT_EQ(out.read(), (Ints{4950, 99, 100, 9, 6, 4950, 100, 100, 9, 6}));
}

__device__ int sum_through_shared(const cg::thread_group& group, int* room, int value) {
    room[group.thread_rank()] = value;
    group.sync();
    int sum = 0;
    for (unsigned i = 0; i < group.size(); ++i) sum += room[i];
    cg::sync(group);
    return sum;
}

__global__ void work_in_groups(int* out) {
    __shared__ int room[64];
    const cg::thread_block block = cg::this_thread_block();
    const int t = block.thread_rank();
    out += t;
    const auto put = [&](int value) { out[0] = value, out += 64; };
    put(sum_through_shared(block, room, t));
    put(sum_through_shared(cg::tiled_partition(block, 16), room + t / 16 * 16, t));
    const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    const auto eight = cg::tiled_partition<8>(warp);
    put(1000 * warp.meta_group_rank() + 100 * eight.meta_group_size() + 10 * eight.meta_group_rank() +
        eight.thread_rank());
    put(eight.shfl(t, 11) + 100 * eight.shfl_up(t, 3) + 10000 * eight.shfl_xor(t, 5));
    put(int(eight.shfl_down(make_double3(0, 1, t), 2).z));
    put(eight.ballot(t % 4 == 1) + 1000 * eight.any(t == 9) + 2000 * eight.all(t != 9));
    put(cg::reduce(eight, t, cg::plus<int>()) + 1000 * cg::reduce(warp, t, cg::greater<int>()));
    put(cg::exclusive_scan(eight, t));
    put(int(cg::this_grid().size() - cg::this_grid().thread_rank()));
    // 2^24 swallows the 1 of lane 4. The other six ones are in pairs by then.
    put(int(cg::reduce(eight, t % 8 ? 1.0f : 0x1p24f, cg::plus<float>()) - 0x1p24f));
    if (t % 32 % 3 == 0) {
        const cg::coalesced_group some = cg::coalesced_threads();
        put(1000 * cg::reduce(some, t % 32, cg::plus<int>()) + some.shfl_down(t, 1));
    } else {
        const cg::coalesced_group others = cg::coalesced_threads();
        put(100 * others.size() + others.thread_rank());
    }
#ifdef CUDA_LABS_HOST  // a GPU need not come together again
    if (__activemask() != all_lanes) out[-64] = -1;
#endif
}

TEST(Executor, CooperativeGroups) {
    Cells out(11 * 64);
    work_in_groups<<<1, dim3(4, 8, 2)>>>(out.data);
    const Ints values = out.read();
    const auto row = [&](int i) { return Ints(values.begin() + 64 * i, values.begin() + 64 * (i + 1)); };
    EXPECT_EQ(row(0), Ints(64, 2016));
    EXPECT_EQ(row(1), table(64, [](int t) { return t / 16 * 256 + 120; }));
    EXPECT_EQ(row(2), table(64, [](int t) { return t / 32 * 1000 + 400 + t % 32 / 8 * 10 + t % 8; }));
    EXPECT_EQ(row(3), table(64, [](int t) {
                  return t / 8 * 8 + 3 + 100 * (t % 8 < 3 ? t : t - 3) + 10000 * (t ^ 5);
              }));
    EXPECT_EQ(row(4), table(64, [](int t) { return t % 8 > 5 ? t : t + 2; }));
    EXPECT_EQ(row(5), table(64, [](int t) { return 0x22 + (t / 8 == 1 ? 1000 : 2000); }));
    EXPECT_EQ(row(6), table(64, [](int t) { return t / 8 * 64 + 28 + 1000 * (t | 31); }));
    EXPECT_EQ(row(7), table(64, [](int t) { return t % 8 * (t / 8 * 8 + t - 1) / 2; }));
    EXPECT_EQ(row(8), table(64, [](int t) { return 64 - t; }));
    EXPECT_EQ(row(9), Ints(64, 6));
    EXPECT_EQ(row(10), table(64, [](int t) {
                  const int lane = t % 32;
                  return lane % 3 ? 2100 + lane - lane / 3 - 1 : 165000 + (lane == 30 ? t : t + 3);
              }));
}

// Counts the mistakes in rounding a value between two neighbouring halves, for every such pair.
__global__ void round_between_halves(int* wrong) {
    const unsigned short bits = blockIdx.x * blockDim.x + threadIdx.x;
    const float step = ldexpf(1, max(bits >> 10, 1) - 25);
    const float low = step * float(bits < 1024 ? bits : 1024 + bits % 1024), tie = low + step / 2;
    const auto is = [&](half found, int expected) {
        atomicAdd(wrong++, __half_as_ushort(found) != expected);
    };
    atomicAdd(wrong++, __half2float(__ushort_as_half(bits)) != low);
    is(__float2half_ru(low), bits);
    is(__float2half(tie), bits + bits % 2);
    is(__float2half(nextafterf(tie, 0)), bits);
    is(__double2half(-tie * (1 + 0x1p-40)), 0x8001 + bits);
    is(__float2half_rz(-tie), 0x8000 + bits);
    is(__float2half_rd(-tie), 0x8001 + bits);
    is(__float2half_ru(tie), bits + 1);
}

__global__ void compute_in_halves(int* out, float zero) {
    const auto bits = [&](half value) { *out++ = __half_as_ushort(value); };
    const half near_one = zero + 1 + 0x1p-6f, three = int(zero) + 3;
    const half2 pair = __floats2half2_rn(zero + 1.5f, -2);
    bits(__float2half(zero + 2048) + three);
    bits(__hfma(near_one, near_one, __float2half(-1)));
    bits(half(1) / three);
    bits(hsqrt(-three));
    bits(__float2half(zero + 1e9f));
    bits(__float2half_rz(zero + 1e9f));
    bits(__hmax(hsqrt(-three), three));
    bits(__low2half(__hfma2(pair, pair, __half2half2(three))));
    bits((pair * __lowhigh2highlow(pair) - pair).y);
    bits(__hlt2(pair, __float2half2_rn(0)).y);
    bits(__shfl_sync(1, three, 0));
    *out++ = (near_one < three) + 2 * __half2int_rn(pair.x);
    atomicAdd(reinterpret_cast<half2*>(out), pair);
}

TEST(Executor, HalfPrecision) {
    Cells wrong(8), out(13);
    round_between_halves<<<31, 1024>>>(wrong.data);
    compute_in_halves<<<1, 1>>>(out.data, 0);
    EXPECT_EQ(wrong.read(), Ints(8, 0));
    EXPECT_EQ(out.read(), (Ints{0x6802, 0x2808, 0x3555, 0x7fff, 0x7c00, 0x7bff, 0x4200, 0x4540, 0xbc00,
                                0x3c00, 0x4200, 5, int(0xc0003e00)}));
}

// `zero` keeps the compiler from working the results out.
__global__ void compute(int* out, int zero) {
    const unsigned low = 0x89abcdef + zero, high = 0x01234567;
    const float near_one = 1 + zero + 0x1p-13f;
    const double nearer_one = 1 + zero + 0x1p-30;
    const auto is = [&](unsigned found, unsigned expected) { *out++ = found ^ expected; };
    is(__popc(low), 20);
    is(__clz(high) + 100 * __clz(zero), 3207);
    is(__ffs(zero + 48) + __ffs(zero), 5);
    is(__brev(low), 0xf7b3d591);
    is(__funnelshift_l(low, high, 36), 0x12345678);
    is(__funnelshift_r(low, high, 4), 0x789abcde);
    is(__funnelshift_rc(low, high, 36), high);
    is(__byte_perm(low, high, 0x0742), 0xef0167ab);
    is(__umulhi(low, 16), 8);
    is(min(zero - 1, 5u), 5);
    is(__float2int_rn(zero + 2.5f) + __float2int_rn(zero + 3.5f), 6);
    is(__float2int_rz(zero - 1.9f), ~0u);
    is(__float2int_rd(zero + 1e20f), 0x7fffffff);
    is(__float2uint_rn(zero - 3.0f) + __float2int_rn(__int_as_float(0x7fc00000 + zero)), 0);
    is(__float_as_uint(__saturatef(zero + 1.5f) + __saturatef(zero - 1.5f)), 0x3f800000);
    is(fmaf(near_one, near_one, -1) == 0x1p-12f + 0x1p-26f, 1);
    is(__fadd_rn(__fmul_rn(near_one, near_one), -1) == 0x1p-12f, 1);
    is(fma(nearer_one, nearer_one, -1.0) == 0x1p-29 + 0x1p-60, 1);
    is(__dmul_rn(nearer_one, nearer_one) - 1 == 0x1p-29, 1);
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 610
    is(__dp4a(zero + 0x02ff0304, 0x7f0280ff, 1000), 1000 + 254 - 2 - 384 - 4);
    is(__dp4a(zero + 0x02ff0304u, 0x7f0280ffu, 1000u), 1000 + 254 + 510 + 384 + 1020);
#endif
}

TEST(Executor, Arithmetic) {
    Cells wrong_bits(21);
    compute<<<1, 1>>>(wrong_bits.data, 0);
    EXPECT_EQ(wrong_bits.read(), Ints(21, 0));
    EXPECT_EQ((Ints{alignof(uchar4), alignof(float2), alignof(float3), alignof(float4), alignof(double2)}),
              (Ints{4, 8, 4, 16, 16}));
}

__constant__ int factors[3];
__device__ int total;

__global__ void weigh(const char* rows, size_t pitch) {
    atomicAdd(&total,
              factors[threadIdx.y] * reinterpret_cast<const int*>(rows + threadIdx.y * pitch)[threadIdx.x]);
}

TEST(Executor, PitchedMemorySymbolsStreamsAndEvents) {
    const int values[3][2] = {{1, 2}, {3, 4}, {5, 6}}, weights[] = {1, 10, 100};
    char* rows = nullptr;
    size_t pitch = 0;
    cudaStream_t stream = nullptr;
    cudaEvent_t start = nullptr, stop = nullptr;
    ASSERT_EQ(cudaMallocPitch(&rows, &pitch, sizeof values[0], 3), cudaSuccess);
    EXPECT_EQ((reinterpret_cast<uintptr_t>(rows) | pitch) % 256, 0u);
    cudaMemcpyToSymbol(factors, weights, 4);
    cudaMemcpyToSymbol(factors, weights + 1, 8, 4);
    cudaMemcpyToSymbol(total, weights, 4);
    cudaDeviceSynchronize();
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaEventCreate(&start);
    cudaEventCreate(&stop);

    cudaEventRecord(start, stream);
    cudaMemcpy2DAsync(rows, pitch, values, 8, 8, 3, cudaMemcpyHostToDevice, stream);
    cudaMemset2DAsync(rows + pitch, pitch, 0, 4, 2, stream);
    weigh<<<1, dim3(2, 3), 0, stream>>>(rows, pitch);
    cudaEventRecord(stop, stream);
    cudaEventSynchronize(stop);

    int sum = 0;
    float milliseconds = 0;
    cudaMemcpyFromSymbol(&sum, total, sizeof sum);
    cudaEventElapsedTime(&milliseconds, start, stop);
    EXPECT_EQ(sum, 1 + 3 + 40 + 600);
    EXPECT_GT(milliseconds, 0);
    cudaEventDestroy(start);
    cudaEventDestroy(stop);
    cudaStreamDestroy(stream);
    cudaFree(rows);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST(Executor, ACallbackFollowsTheWorkOfItsStream) {
    struct Seen {
        int* pinned;
        int value;
        cudaStream_t stream;
        cudaError_t status;
    } seen{nullptr, 0, nullptr, cudaErrorUnknown};
    cudaStream_t stream = nullptr;
    int* cell = nullptr;
    cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, 0);
    cudaMallocHost(&seen.pinned, sizeof(int));
    cudaMallocAsync(&cell, sizeof(int), stream);
    forms::scaled<6><<<1, 1, 0, stream>>>(cell, 7);
    cudaMemcpyAsync(seen.pinned, cell, sizeof(int), cudaMemcpyDeviceToHost, stream);
    cudaFreeAsync(cell, stream);
    const cudaStreamCallback_t look = [](cudaStream_t in, cudaError_t status, void* data) {
        Seen& it = *static_cast<Seen*>(data);
        it = {it.pinned, *it.pinned, in, status};
    };
    cudaStreamAddCallback(stream, look, &seen, 0);
    cudaStreamSynchronize(stream);
    EXPECT_EQ(seen.value, 42);
    EXPECT_EQ(seen.stream, stream);
    EXPECT_EQ(seen.status, cudaSuccess);
    cudaFreeHost(seen.pinned);
    cudaStreamDestroy(stream);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST(Executor, TheSuggestedShapeCanBeLaunched) {
    int blocks = 0, threads = 0;
    ASSERT_EQ(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, add_own_index, 0, 256), cudaSuccess);
    ASSERT_TRUE(blocks > 0 && threads > 0 && threads <= 256) << blocks << " x " << threads;
    Cells out(blocks * threads);
    add_own_index<<<blocks, threads>>>(out.data);
    EXPECT_EQ(out.read().back(), blocks * threads - 1);
}

// These provoke errors, which compute-sanitizer would count.
TEST(ExecutorRefuses, ShapesThatNoGpuRuns) {
    Cells out(1);
    const dim3 shapes[][2] = {{1, 1025}, {1, {33, 32}}, {1, {1, 1, 65}}, {0, 1}, {1, 0}, {{1, 65536}, 1}};
    for (const auto& shape : shapes) {
        forms::overloaded<<<shape[0], shape[1]>>>(out.data, 0);
        const cudaError_t error = cudaPeekAtLastError();  // which one depends on CUDA's version
        EXPECT_TRUE(error == cudaErrorInvalidConfiguration || error == cudaErrorInvalidValue) << error;
        EXPECT_EQ(cudaGetLastError(), error);
    }
    EXPECT_EQ(out.read(), Ints{0});
}

template <class T>
__global__ void use_much_shared(T* out) {
    extern __shared__ double much[];
    much[8000] = 3;
    *out = T(much[8000]);
}

TEST(ExecutorRefuses, MuchSharedMemoryUntilTheKernelOptsIn) {
    Cells out(1);
    const int bytes = 8001 * sizeof(double);
    int limit = 0;
    cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
    if (limit < bytes) GTEST_SKIP() << "this GPU has too little shared memory";
    ASSERT_EQ(cudaFuncSetAttribute(use_much_shared<int>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
              cudaSuccess);
    use_much_shared<<<1, 1, bytes>>>(reinterpret_cast<float*>(out.data));
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
    use_much_shared<<<1, 1, bytes + 8>>>(out.data);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
    use_much_shared<<<1, 1, bytes>>>(out.data);
    EXPECT_EQ(out.read(), Ints{3});
}

TEST(ExecutorRefuses, WrongCalls) {
    Cells cells(4);
    int host[8] = {};
    void* huge = nullptr;
    EXPECT_EQ(cudaMemcpy(host, cells.data, 16, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemcpy(cells.data, host, 16, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemcpy(host, cells.data + 1, 16, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemcpy2D(host, 4, cells.data, 8, 8, 2, cudaMemcpyDeviceToHost), cudaErrorInvalidPitchValue);
    EXPECT_EQ(cudaMemcpyToSymbol(factors, host, 12, 4), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemset(host, 0, 4), cudaErrorInvalidValue);
    EXPECT_EQ(cudaFree(host), cudaErrorInvalidValue);
    EXPECT_EQ(cudaSetDevice(1000), cudaErrorInvalidDevice);
    EXPECT_EQ(cudaMalloc(&huge, size_t{1} << 50), cudaErrorMemoryAllocation);
    EXPECT_STREQ(cudaGetErrorString(cudaPeekAtLastError()), "out of memory");
    EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), "cudaErrorMemoryAllocation");
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

#ifdef CUDA_LABS_HOST  // undefined or fatal on a GPU

__global__ void broadcast_without_barrier(int* out, unsigned writer) {
    extern __shared__ int word[];
    if (threadIdx.x == writer) *word = 1;
    atomicAdd(out, *word == 1);
}

TEST(HostExecutor, AMissingBarrierShowsWhicheverWarpWrites) {
    Cells out(64), early(1), late(1);
    rotate<false><<<1, 64, 256>>>(out.data, 64, 1);
    broadcast_without_barrier<<<2, 64, 4>>>(early.data, 0);
    broadcast_without_barrier<<<2, 64, 4>>>(late.data, 32);
    EXPECT_EQ(out.read()[0], -1);
    EXPECT_EQ(early.read(), Ints{96});
    EXPECT_EQ(late.read(), Ints{96});
}

TEST(HostExecutor, FreshMemoryIsNotANumber) {
    float* fresh = nullptr;
    ASSERT_EQ(cudaMallocManaged(&fresh, 8), cudaSuccess);
    EXPECT_TRUE(std::isnan(fresh[1]));
    cudaFree(fresh);
}

__global__ void go_wrong(int how) {
    __syncthreads();
    if (blockIdx.x == 3 && threadIdx.x == 40) {
        if (how == 0) __trap();
        if (how == 1) throw 1;
        if (how == 2) __syncthreads();  // while the rest of its warp waits for it
        if (how == 3) __syncwarp(1);
        assert(how != 4);
        if (how == 5) go_wrong<<<2, 1>>>(-1);
    }
    __syncwarp();
}

TEST(HostExecutor, AFaultEndsTheLaunchAndOutlastsAReset) {
    const char* const reasons[] = {"__trap",   "exception",         "deadlock",
                                   "own lane", "`how != 4` failed", "inside"};
    const int errors[] = {719, 719, 719, 715, 710, 801};
    for (int how = 0; how < 6; ++how) {
        testing::internal::CaptureStderr();
        go_wrong<<<8, 96>>>(how);
        const std::string said = testing::internal::GetCapturedStderr();
        EXPECT_NE(said.find("block (3, 0, 0)"), std::string::npos) << said;
        EXPECT_NE(said.find(reasons[how]), std::string::npos) << said;
        EXPECT_EQ(cudaGetLastError(), errors[how]);
        EXPECT_EQ(cudaDeviceSynchronize(), errors[how]);
        // From here on, these are the answers of an H200 with driver 580.
        EXPECT_EQ(cudaGetLastError(), errors[how]);
        EXPECT_EQ(cudaGetLastError(), cudaSuccess);
        EXPECT_EQ(cudaDeviceReset(), cudaSuccess);
        EXPECT_EQ(cudaGetLastError(), cudaSuccess);
        EXPECT_EQ(cudaSetDevice(0), cudaErrorDevicesUnavailable);
        EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorDevicesUnavailable);
        cuda_host::set_fault(cudaSuccess);  // stands for a new process
        go_wrong<<<8, 96>>>(-1);
        EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    }
}

#endif

}  // namespace

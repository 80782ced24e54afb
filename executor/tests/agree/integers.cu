// CUDA's integer functions. Each line sums up one function on the same 200 operands.
#include "common.h"

constexpr int count = 200;

// Bytes and halves at the ends of their ranges come often.
__device__ unsigned operand(unsigned seed) {
    const unsigned mixed = seed * 2654435761u ^ seed * seed * 40503u;
    return seed % 5 < 2 ? mixed : __byte_perm(0x00ff7f80, mixed, mixed >> 9 & 0x3373);
}

#define TRY(call)                                                                           \
    {                                                                                       \
        unsigned long long digest = 0;                                                      \
        for (int i = 0; i < count; ++i) {                                                   \
            const unsigned a = values[i], b = values[count + i], c = values[2 * count + i]; \
            bool high = false, low = false;                                                 \
            const unsigned long long result = call;                                         \
            digest = digest * 1000003 + result * 4 + (high ? 2 : 0) + (low ? 1 : 0);        \
            (void)a, (void)b, (void)c;                                                      \
        }                                                                                   \
        printf("%s %llx\n", #call, digest);                                                 \
    }
#define SIZES(name, ...) TRY(name##2(__VA_ARGS__)) TRY(name##4(__VA_ARGS__))
#define SIGNS(name) SIZES(name##s, a, b) SIZES(name##u, a, b)
#define TYPES(name, ...)         \
    TRY(name##_s32(__VA_ARGS__)) \
    TRY(name##_u32(__VA_ARGS__)) TRY(name##_s16x2(__VA_ARGS__)) TRY(name##_u16x2(__VA_ARGS__))
#define RELU(name, ...) TRY(name##_s32_relu(__VA_ARGS__)) TRY(name##_s16x2_relu(__VA_ARGS__))

__global__ void fill(unsigned* values) { values[threadIdx.x] = operand(threadIdx.x + 1); }

// clang-format off
__global__ void on_words(const unsigned* values) {
    TRY(__sad(a, b, c)) TRY(__usad(a, b, c))
    TRY(__hadd(int(a), int(b))) TRY(__rhadd(a, b)) TRY(__uhadd(a, b)) TRY(__urhadd(a, b))
    TRY(__mul64hi(1ull * a << 32 | b, 1ull * c << 32 | a))
    TRY(__fns(a, b % 32, int(c % 9) - 4))
    TRY(llmin(int(a), b) + 3 * llmax(int(a), c) + 5 * ullmin(int(a), b) + 7 * ullmax(int(a), c))
    TRY(__dp2a_lo(a, b, c)) TRY(__dp2a_hi(a, b, c))
    TRY(__dp2a_lo(int(a), int(b), int(c))) TRY(__dp2a_hi(int(a), int(b), int(c)))
    TRY(__dp2a_hi(make_short2(a, b), make_char4(a, b, c, c >> 8), int(c)))
}

__global__ void on_parts(const unsigned* values) {
    SIZES(__vabs, a) SIZES(__vabsss, a) SIZES(__vneg, a) SIZES(__vnegss, a)
    SIZES(__vadd, a, b) SIZES(__vaddss, a, b) SIZES(__vaddus, a, b) SIZES(__vhaddu, a, b)
    SIZES(__vsub, a, b) SIZES(__vsubss, a, b) SIZES(__vsubus, a, b)
    SIZES(__vcmpeq, a, b) SIZES(__vcmpne, a, b) SIZES(__vseteq, a, b) SIZES(__vsetne, a, b)
    SIGNS(__vabsdiff) SIGNS(__vavg) SIGNS(__vmax) SIGNS(__vmin) SIGNS(__vsad)
    SIGNS(__vcmpge) SIGNS(__vcmpgt) SIGNS(__vcmple) SIGNS(__vcmplt)
    SIGNS(__vsetge) SIGNS(__vsetgt) SIGNS(__vsetle) SIGNS(__vsetlt)
}

__global__ void for_dynamic_programming(const unsigned* values) {
    TYPES(__vimax3, a, b, c) TYPES(__vimin3, a, b, c) TYPES(__viaddmax, a, b, c) TYPES(__viaddmin, a, b, c)
    RELU(__vimax, a, b) RELU(__vimin, a, b) RELU(__vimax3, a, b, c) RELU(__vimin3, a, b, c)
    RELU(__viaddmax, a, b, c) RELU(__viaddmin, a, b, c)
    TRY(__vibmax_s32(a, b, &low)) TRY(__vibmin_u32(a, b, &low))
    TRY(__vibmax_u16x2(a, b, &high, &low)) TRY(__vibmin_s16x2(a, b, &high, &low))
}  // clang-format on

__global__ void in_a_warp(const unsigned* values, unsigned* out) {
    const unsigned all = ~0u, own = values[threadIdx.x];
    int same, different;
    __nanosleep(100);
    const unsigned results[] = {__reduce_and_sync(all, own | 0xf0f0),
                                __reduce_or_sync(all, own & 0x0ff0),
                                __reduce_xor_sync(all, own),
                                __match_all_sync(all, 5, &same),
                                __match_all_sync(all, own, &different),
                                unsigned(same * 2 + different),
                                unsigned(__uni_sync(all, 0) * 2 + __uni_sync(all, threadIdx.x % 2))};
    if (threadIdx.x < 7) out[threadIdx.x] = results[threadIdx.x];
}

int main() {
    unsigned *values = zeros<unsigned>(3 * count), *out = zeros<unsigned>(7);
    fill<<<1, 3 * count>>>(values);
    on_words<<<1, 1>>>(values);
    on_parts<<<1, 1>>>(values);
    for_dynamic_programming<<<1, 1>>>(values);
    in_a_warp<<<1, 32>>>(values, out);
    cudaDeviceSynchronize();  // which prints the kernels' lines
    show("in a warp", out, 7);
}

// A thread's own variables, and the kernel's names for its arrays. See cases.h.
#include "cases.h"

__global__ void gather(const int* in, int* out, int count) {
    int window[5], n = 0;
    while (n < count) window[n++] = in[thread()];  // window: out-of-bounds
    out[thread()] = window[n / 2];
}
void window(bool wrong) { gather<<<1, 8>>>(zeros(8), zeros(8), wrong ? 6 : 5); }

template <class T>
__device__ T corner(int row, int column) {
    const T weights[2][3] = {{1, 2, 3}, {4, 5, 6}};
    return weights[row][column];  // second_index, below_zero: out-of-bounds
}
__global__ void weigh(float* out, int row, int column) { *out = corner<float>(row, column); }
void second_index(bool wrong) { weigh<<<1, 1>>>(zeros<float>(1), 1, wrong ? 3 : 2); }
void below_zero(bool wrong) { weigh<<<1, 1>>>(zeros<float>(1), wrong ? -1 : 0, 0); }

// These are wrong on purpose.
// NOLINTBEGIN(clang-diagnostic-*)
__global__ void add_up(const float* in, float* out, bool wrong) {
    float sum, cleared = 0;
    for (int k = 0; k < 4; ++k) {
        if (wrong) sum += in[k];  // sum: unset-variable
        cleared += in[k];
    }
    *out = wrong ? sum : cleared;
}
void sum(bool wrong) { add_up<<<1, 1>>>(zeros<float>(4), zeros<float>(1), wrong); }

__global__ void count_up(int* out, int how) {
    int bins[4];
    float3 force;
    double total;
    if (how == 1) *out = ++bins[thread()];        // bins: unset-variable
    if (how == 2) *out = int(force.y -= 1);       // member: unset-variable
    if (how == 3) *out = int(total = total + 1);  // spelt_out: unset-variable
    if (how != 4) return;
    for (int i; i < 1; ++i) out[i] = 1;  // counter: unset-variable
}
void bins(bool wrong) { count_up<<<1, 1>>>(zeros(1), wrong ? 1 : 0); }
void member(bool wrong) { count_up<<<1, 1>>>(zeros(1), wrong ? 2 : 0); }
void spelt_out(bool wrong) { count_up<<<1, 1>>>(zeros(1), wrong ? 3 : 0); }
void counter(bool wrong) { count_up<<<1, 1>>>(zeros(1), wrong ? 4 : 0); }

__global__ void count_from(int* out, int setters) {
    int count;
    if (thread() < setters) count = 0;
    count++;  // set_in_one_arm: unset-variable
    out[thread()] = count;
}
void set_in_one_arm(bool wrong) { count_from<<<1, 4>>>(zeros(4), wrong ? 3 : 4); }

__device__ void clear(float& value) { value = 0; }
struct Pair {
    int tile[8];
};

// All of this is right, and must still compile.
__global__ void habits(int* out, Pair pair, void*, int n = 3) {
    float late, by_reference;
    int tile[2][2] = {}, unused;
    constexpr int sizes[] = {1, 2};
    int sized[sizes[1]] = {};
    for (int k = 0; k < n; ++k) {
        if (k > 0) late += 1;
        if (k == 0) late = 0;
    }
    clear(by_reference);
    by_reference += late;
    for (int k = 0; k < 4; ++k) out[0] += tile[0][k] + pair.tile[k + 4] + (&pair)->tile[7];
    for (const int* at = &sized[0]; at != &sized[2]; ++at) out[0] += *at;
    {
        __shared__ int tile[16];
        const int* sized = out;
        tile[15] = sized[7];
    }
    switch (n) {
        case 3:
            int step;
            step = 1;
            step *= 2;
            break;
        default: break;
    }
    struct Own {
        int late, tile[4];
    } own{};
    own.late++;
    const auto last = [&](int k) { return sized[k]; };
    int hash = 2000000011;
    for (int k = 0; k < 9; ++k) hash = hash * 1103515245 + 12345;
    out[hash & 7] = last(1) + int(by_reference) + own.tile[3];
}
void right_habits(bool) { habits<<<1, 1>>>(zeros(8), Pair{}, nullptr); }
// NOLINTEND(clang-diagnostic-*)

__global__ void mark(char* image, int row, int columns, bool wrong) {
    const int narrow = row * columns;                      // overflow: index-overflow
    image[wrong ? narrow : ptrdiff_t(row) * columns] = 1;  // overflow
}
void overflow(bool wrong) {
    char* image = nullptr;
    cudaMalloc(&image, size_t(46400) * 46400);
    mark<<<1, 1>>>(image, 46399, 46400, wrong);
}

__global__ void step(int* __restrict__ life) { life[thread()] = 1; }  // named_array: out-of-bounds
void named_array(bool wrong) { step<<<1, wrong ? 17 : 16>>>(zeros(16)); }

__global__ void lift(float3 points[], int shift) { points[shift].y = 1; }  // named_member: out-of-bounds
void named_member(bool wrong) { lift<<<1, 1>>>(zeros<float3>(2), wrong ? -1 : 1); }

int main(int, char** arguments) {
    return run_case(arguments, {CASE(window), CASE(second_index), CASE(below_zero), CASE(sum), CASE(bins),
                                CASE(member), CASE(spelt_out), CASE(counter), CASE(set_in_one_arm),
                                CASE(right_habits), CASE(overflow), CASE(named_array), CASE(named_member)});
}

// Bad addresses, unwritten memory, the wrong side's pointers, and refused calls.
#include <map>
#include <string>

#include "cases.h"

__global__ void fill(int* v, int n, int shift = 0) {
    // next line: overrun, underrun, far_overrun: out-of-bounds
    // next line: freed: use-after-free
    // next line: null: null-pointer
    // next line: host_pointer, host_global, variable_address
    if (thread() < n) v[thread() + shift] = 1;
}
__global__ void add_up(const int* v, int* sum) {
    atomicAdd(sum, v[thread()]);  // no_copy, short_copy, unset_sum, unset_managed, copied_gap: unwritten-read
}

void overrun(bool wrong) { fill<<<4, 32>>>(zeros(100), 100 + wrong); }
void underrun(bool wrong) { fill<<<1, 32>>>(zeros(100), 32, -int(wrong)); }
void far_overrun(bool wrong) {
    int *first = zeros(128), *second = zeros(128);
    fill<<<1, 32>>>(first, 32, wrong ? 128 : 0);
    cudaFree(second);
}
void freed(bool wrong) {
    int* v = zeros(32);
    if (wrong) cudaFree(v);  // freed
    fill<<<1, 32>>>(v, 32);
}
void null(bool wrong) { fill<<<1, 32>>>(wrong ? nullptr : zeros(32), 32); }

__global__ void look_left(const int* in, int* out, bool wrong) {
    if (wrong || threadIdx.x > 0) out[threadIdx.x] = in[threadIdx.x - 1];  // wrapped: out-of-bounds
}
void wrapped(bool wrong) { look_left<<<1, 32>>>(zeros(32), zeros(32), wrong); }

__device__ void put(int* array, int index) {
    array[index] = 1;  // shared_overrun, dynamic_overrun, device_overrun: out-of-bounds
}
template <int Size>
__global__ void two_tiles(int* out, int shift) {
    __shared__ int first[Size], second[Size];
    put(first, threadIdx.x);
    put(second, threadIdx.x);
    __syncthreads();
    put(first, threadIdx.x + shift);
    __syncthreads();
    out[thread()] = first[Size - 1] + second[0];
}
void shared_overrun(bool wrong) { two_tiles<32><<<1, 32>>>(zeros(32), wrong); }

__global__ void second_matrix(int* out, int size) {
    __shared__ int both[2 * 32 * 32];
    both[size * size] = 1;  // far_shared_overrun: out-of-bounds
    *out = both[size * size];
}
void far_shared_overrun(bool wrong) { second_matrix<<<1, 1>>>(zeros(1), wrong ? 96 : 32); }

__global__ void sized_tile(int* out) {
    extern __shared__ int tile[];
    put(tile, threadIdx.x);
    __syncthreads();
    out[thread()] = tile[0];
}
void dynamic_overrun(bool wrong) { sized_tile<<<1, 32, wrong ? 32 : 128>>>(zeros(32)); }

__device__ int table[16384], next_table[16384];
__global__ void into_table(int shift) { put(table, 16384 - 32 + threadIdx.x + shift); }
void device_overrun(bool wrong) { into_table<<<1, 32>>>(wrong); }

__constant__ const int weights[] = {1, 2, 1};
__global__ void weigh(int* out, int n) {
    for (int i = 0; i < n; i++) out[thread()] += weights[i];  // constant_overrun: out-of-bounds
}
void constant_overrun(bool wrong) { weigh<<<1, 32>>>(zeros(32), 3 + wrong); }

__global__ void four_at_once(float* v, float4* out) {
    out[thread()] = reinterpret_cast<float4*>(v)[thread()];  // misaligned_vector: misaligned
}
void misaligned_vector(bool wrong) { four_at_once<<<1, 8>>>(zeros<float>(40) + wrong, zeros<float4>(8)); }

__global__ void carve(double* out, int bytes_before) {
    extern __shared__ char buffer[];
    double* wide = reinterpret_cast<double*>(buffer + bytes_before);
    wide[threadIdx.x] = 1;  // misaligned_double: misaligned
    __syncthreads();
    *out = wide[0];
}
void misaligned_double(bool wrong) { carve<<<1, 1, 64>>>(zeros<double>(1), wrong ? 12 : 16); }

int* unset(size_t count) {
    int* v = nullptr;
    cudaMalloc(&v, count * sizeof(int));
    return v;
}
int host_array[64];

void no_copy(bool wrong) { add_up<<<1, 32>>>(wrong ? unset(32) : zeros(32), zeros(1)); }
void unset_sum(bool wrong) { add_up<<<1, 32>>>(zeros(32), wrong ? unset(1) : zeros(1)); }
void short_copy(bool wrong) {
    int* v = unset(32);
    cudaMemcpy(v, host_array, wrong ? 32 : 32 * sizeof(int), cudaMemcpyHostToDevice);
    add_up<<<1, 32>>>(v, zeros(1));
}
void copied_gap(bool wrong) {
    int *first = unset(64), *second = unset(64);
    fill<<<1, 32>>>(first, 32 - wrong);
    cudaMemcpy(second, first, 64 * sizeof(int), cudaMemcpyDeviceToDevice);
    add_up<<<1, 32>>>(second, zeros(1));
}
void unset_managed(bool wrong) {
    int* v = nullptr;
    cudaMallocManaged(&v, 32 * sizeof(int));
    FILE* file = fopen("/dev/zero", "r");
    if (fread(v, sizeof(int), 32 - wrong, file) > 0) add_up<<<1, 32>>>(v, zeros(1));
    fclose(file);
}

__global__ void first_block_fills(int* out, bool wrong) {
    __shared__ int tile[32];
    if (!wrong || blockIdx.x == 0) tile[threadIdx.x] = 1;
    __syncthreads();
    out[thread()] = tile[31 - threadIdx.x];  // stale_tile: unwritten-read
}
void stale_tile(bool wrong) { first_block_fills<<<2, 32>>>(zeros(64), wrong); }

void grid_rounded_down(bool wrong) {
    int* v = unset(50);
    fill<<<wrong ? 50 / 32 : (50 + 31) / 32, 32>>>(v, 50);
    // next line: grid_rounded_down: unwritten-output
    cudaMemcpy(host_array, v, 50 * sizeof(int), cudaMemcpyDeviceToHost);
}

void host_pointer(bool wrong) {
    int local[32];
    fill<<<1, 32>>>(wrong ? local : zeros(32), 32);  // host_pointer: host-pointer
}
void host_global(bool wrong) {
    fill<<<1, 32>>>(wrong ? host_array : zeros(32), 32);  // host_global: host-pointer
}
__global__ void second_of(const int* v, int* out) {
    *out = v[1];  // host_table
}
void host_table(bool wrong) {
    static const int constants[] = {1, 2, 3};
    second_of<<<1, 1>>>(wrong ? constants : zeros(3), zeros(1));  // host_table: host-pointer
}
void variable_address(bool wrong) {
    void* address = table;
    if (!wrong) cudaGetSymbolAddress(&address, table);
    fill<<<1, 32>>>(static_cast<int*>(address), 32);  // variable_address: host-pointer
}

struct Matrix {
    int side;
    int* cells;
};
__global__ void fill_matrix(const Matrix* matrix) {
    matrix->cells[thread()] = matrix->side;  // inside_struct: host-pointer
}
void inside_struct(bool wrong) {
    const Matrix matrix{8, wrong ? host_array : zeros(64)};
    auto* copy = zeros<Matrix>(1);
    cudaMemcpy(copy, &matrix, sizeof matrix, cudaMemcpyHostToDevice);
    fill_matrix<<<1, 64>>>(copy);
}

__global__ void count(int& counter) {
    atomicAdd(&counter, 1);  // reference
}
void reference(bool wrong) {
    int local = 0;
    count<<<1, 32>>>(wrong ? local : *zeros(1));  // reference: host-pointer
}

void host_reads(bool wrong) {
    int* v = zeros(32);
    printf("%d\n", (wrong ? v : host_array)[5]);  // host_reads: device-pointer
}
void library_reads(bool wrong) {
    char* text = zeros<char>(32);
    puts(wrong ? text : "");  // library_reads: device-pointer
}
void host_sets_variable(bool wrong) {
    *(wrong ? next_table : host_array) = 1;  // host_sets_variable: device-pointer
}

void large_block(bool wrong) {
    fill<<<1, dim3(32, 32 + wrong)>>>(zeros(1), 0);  // large_block: refused-launch
}
void empty_grid(bool wrong) {
    fill<<<!wrong, 32>>>(zeros(1), 0);  // empty_grid: refused-launch
}
void tall_grid(bool wrong) {
    fill<<<dim3(1, 65535 + wrong), 1>>>(zeros(1), 0);  // tall_grid: refused-launch
}
void both_shared(bool wrong) {
    two_tiles<4096><<<1, 1, 16384 + wrong>>>(zeros(32), 4095);  // both_shared: refused-launch
}
template <int Warps>
__global__ void __launch_bounds__(32 * Warps, 1) bounded(int* v) {
    v[thread()] = 1;
}
void launch_bounds(bool wrong) {
    bounded<2><<<1, 64 + wrong>>>(zeros(65));  // launch_bounds: refused-launch
}
void wrong_direction(bool wrong) {
    int* v = unset(32);
    const cudaMemcpyKind kind = wrong ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice;
    cudaMemcpy(v, host_array, 32 * sizeof(int), kind);  // wrong_direction: refused-copy
    add_up<<<1, 32>>>(v, zeros(1));
}
void long_copy(bool wrong) {
    cudaMemcpy(host_array, zeros(32), 128 + wrong, cudaMemcpyDeviceToHost);  // long_copy: refused-copy
}
void freed_twice(bool wrong) {
    int* v = zeros(32);
    cudaFree(v);             // freed_twice
    if (wrong) cudaFree(v);  // freed_twice: refused-call
}

// Right, whatever they look like.
struct Padded {
    char letter;
    double value;
};
__global__ void odd_habits(Padded* padded, float* angles) {
    static int calls;
    const int steps[] = {1, 2, 3, 5, 8, 13, 21, 34};
    __shared__ union {
        int as_int[8];
        float as_float[8];
    } both;
    int* own = new int[2];
    own[1] = both.as_int[threadIdx.x] = steps[threadIdx.x] + atomicAdd(&calls, 1);
    padded[threadIdx.x].letter = "abcdefgh"[threadIdx.x];
    padded[threadIdx.x].value = own[1];
    delete[] own;
    padded[threadIdx.x + 8] = padded[threadIdx.x];
    sincosf(threadIdx.x, &angles[threadIdx.x], &angles[threadIdx.x + 8]);
}
// The destructor runs on the host, once for each copy that the host has made.
struct Counter {
    int* value = zeros(1);
    ~Counter() { ++host_array[0]; }
};
// NOLINTNEXTLINE(performance-unnecessary-value-param)
__global__ void count_in(Counter counter) { atomicAdd(counter.value, 1); }
void destructor(bool) { count_in<<<1, 32>>>(Counter()); }

struct __align__(16) Point {
    int x, y, z;
};
template <class T>
__device__ T origin[2];
__device__ __noinline__ int first_of(const char* word) { return word[0]; }
__global__ void place(Point* points, const char* word) {
    points[thread()].x = first_of(word);
    points[thread()].y = first_of("literal");
    points[thread()].z = origin<int>[1];
}
void rare_habits(bool) {
    auto* points = reinterpret_cast<Point*>(unset(16));
    cudaMemcpyToSymbol(origin<int>, host_array, 8);
    place<<<1, 4>>>(points, zeros<char>(1));
    cudaMemcpy(host_array, points, 4 * sizeof(Point), cudaMemcpyDeviceToHost);
}

void habits(bool) {
    auto* padded = reinterpret_cast<Padded*>(unset(64));
    auto* angles = reinterpret_cast<float*>(unset(16));
    std::map<std::string, int> same_templates_as_the_checker{{std::to_string(8), 8}};
    odd_habits<<<1, same_templates_as_the_checker["8"]>>>(padded, angles);
    cudaMemcpy(host_array, padded, 16 * sizeof(Padded), cudaMemcpyDeviceToHost);
    cudaMemcpy(host_array, angles, 16 * sizeof(float), cudaMemcpyDeviceToHost);
}

int main(int, char** arguments) {
    return run_case(
        arguments,
        {CASE(overrun),        CASE(underrun),         CASE(far_overrun),        CASE(freed),
         CASE(null),           CASE(wrapped),          CASE(shared_overrun),     CASE(dynamic_overrun),
         CASE(device_overrun), CASE(constant_overrun), CASE(misaligned_vector),  CASE(misaligned_double),
         CASE(no_copy),        CASE(unset_sum),        CASE(short_copy),         CASE(copied_gap),
         CASE(unset_managed),  CASE(stale_tile),       CASE(grid_rounded_down),  CASE(host_pointer),
         CASE(host_global),    CASE(variable_address), CASE(inside_struct),      CASE(reference),
         CASE(host_reads),     CASE(library_reads),    CASE(host_sets_variable), CASE(large_block),
         CASE(empty_grid),     CASE(tall_grid),        CASE(both_shared),        CASE(wrong_direction),
         CASE(long_copy),      CASE(freed_twice),      CASE(destructor),         CASE(habits),
         CASE(rare_habits),    CASE(host_table),       CASE(launch_bounds),      CASE(far_shared_overrun)});
}

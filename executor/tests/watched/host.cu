// What the host gets wrong: waits, times, sizes and objects. See cases.h.
#include <sys/time.h>

#include <chrono>
#include <vector>

#include "cases.h"

__global__ void fill(int* v) { v[thread()] = 1; }
__global__ void add(const int* in, int* out) { out[thread()] += in[thread()]; }  // streams_come_and_go: race

cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, flags);
    return stream;
}

cudaEvent_t new_event() {
    cudaEvent_t event = nullptr;
    cudaEventCreate(&event);
    return event;
}

int* pinned(size_t count) {
    int* v = nullptr;
    cudaMallocHost(&v, count * sizeof(int));
    return v;
}

void chrono_clock(bool wrong) {
    int* v = zeros(32);
    const auto before = std::chrono::high_resolution_clock::now();
    fill<<<1, 32>>>(v);  // chrono_clock
    if (!wrong) cudaDeviceSynchronize();
    const auto after = std::chrono::high_resolution_clock::now();  // chrono_clock: early-time
    printf("%d\n", after > before);
}

double seconds() {
    timeval now{};
    gettimeofday(&now, nullptr);
    return double(now.tv_sec) + 1e-6 * double(now.tv_usec);
}
void clock_in_helper(bool wrong) {
    int *v = zeros(32), first = 0;
    for (int turn = 0; turn < 3; ++turn) {
        const double before = seconds();
        fill<<<1, 32>>>(v);
        if (!wrong) cudaMemcpy(&first, v, sizeof first, cudaMemcpyDeviceToHost);
        printf("%g\n", seconds() - before);  // clock_in_helper: early-time
    }
}

// A seed, a stamp in each turn, and the time of the host's own work beside a kernel.
void clocks_that_time_no_kernel(bool) {
    int* v = zeros(32);
    srand(time(nullptr));
    fill<<<1, 32>>>(v);
    const clock_t before = clock();
    printf("%ld\n", long(clock() - before));
    for (int turn = 0; turn < 4; ++turn) {
        printf("%g\n", seconds());
        fill<<<1, 32>>>(v);
    }
}

void event_time(bool wrong) {
    cudaEvent_t start = new_event(), stop = new_event();
    float milliseconds = 0;
    cudaEventRecord(start);
    fill<<<1, 32>>>(zeros(32));
    cudaEventRecord(stop);
    cudaEventSynchronize(wrong ? start : stop);
    cudaEventElapsedTime(&milliseconds, start, stop);  // event_time: early-time
}

__global__ void greet() { printf("hello\n"); }  // lost_output
void lost_output(bool wrong) {
    greet<<<1, 2>>>();  // lost_output: lost-output
    if (!wrong) cudaDeviceReset();
    exit(0);
}

void idle_stream(bool wrong) {
    int* v = pinned(32);
    cudaStream_t stream = new_stream();
    fill<<<1, 32>>>(v);  // idle_stream: race
    if (!wrong) cudaEventRecord(new_event(), stream);
    cudaStreamSynchronize(stream);  // idle_stream
    printf("%d\n", v[0]);
}

void prefetch_takes_its_turn(bool) {
    int* v = nullptr;
    cudaMallocManaged(&v, 32 * sizeof(int));
    cudaStream_t stream = new_stream();
    fill<<<1, 32>>>(v);
    cudaMemPrefetchAsync(v, 32 * sizeof(int), cudaCpuDeviceId, stream);
    cudaStreamSynchronize(stream);
    printf("%d\n", v[0]);
}

__global__ void copy_last(const int* in, int* out) { *out = *in; }  // staged_upload: race
void staged_upload(bool wrong) {
    const std::vector<int> host(1 << 16);
    int *in = zeros(host.size()), *out = zeros(1);
    cudaMemcpy(in, host.data(), host.size() * sizeof(int), cudaMemcpyHostToDevice);  // staged_upload
    copy_last<<<1, 1, 0, new_stream(wrong ? cudaStreamNonBlocking : cudaStreamDefault)>>>(in + 65535, out);
}

// An upload waits for the work before it, and so does a copy between two buffers of the host.
void copies_that_wait(bool) {
    int *v = pinned(32), *other = pinned(32), host[32] = {};
    fill<<<1, 32>>>(v);
    cudaMemcpy(zeros(32), host, sizeof host, cudaMemcpyHostToDevice);
    printf("%d\n", v[0]);
    cudaMemcpyAsync(other, v, sizeof host, cudaMemcpyHostToHost, new_stream());
    printf("%d\n", other[0]);
}

void streams_come_and_go(bool wrong) {
    int *in = zeros(32), *out = zeros(32), *other = zeros(1);
    for (int turn = 0; turn < 300; ++turn) {
        cudaStream_t stream = new_stream();
        add<<<1, 32, 0, stream>>>(in, out);
        if (!wrong || turn != 200) cudaMemsetAsync(other, 0, 4);
        cudaStreamDestroy(stream);
    }
}

void short_download(bool wrong) {
    const size_t count = 64, bytes = count * sizeof(int);
    int *v = zeros(count), host[count];
    fill<<<1, count>>>(v);
    cudaMemcpy(host, v, wrong ? count : bytes, cudaMemcpyDeviceToHost);  // short_download: short-download
}

// One element of four, a quarter that is meant, and four quarters.
void parts_come_back(bool) {
    int *four = zeros(4), *v = zeros(64), host[64];
    fill<<<1, 4>>>(four);
    cudaMemcpy(host, four, 4, cudaMemcpyDeviceToHost);
    fill<<<1, 64>>>(v);
    cudaMemcpy(host, v, 16 * sizeof(int), cudaMemcpyDeviceToHost);
    v = zeros(64);
    fill<<<1, 64>>>(v);
    for (int at = 0; at < 64; at += 16) cudaMemcpy(host + at, v + at, 64, cudaMemcpyDeviceToHost);
}

void leak(bool wrong) {
    for (int frame = 0; frame < 40; ++frame) {
        int* v = nullptr;
        cudaMalloc(&v, 32 * sizeof(int));  // leak: leak
        fill<<<1, 32>>>(v);
        if (!wrong) cudaFree(v);
    }
}

// Rows that a launch fills one by one, and that a kernel or the host reads later.
void table_of_rows(bool) {
    int *rows[40], *managed[40], *sum = zeros(32);
    for (int i = 0; i < 40; ++i) {
        cudaMallocManaged(&managed[i], 32 * sizeof(int));
        fill<<<1, 32>>>(managed[i]);
        fill<<<1, 32>>>(rows[i] = zeros(32));
    }
    for (const int* row : rows) add<<<1, 32>>>(row, sum);
    cudaDeviceSynchronize();
    for (const int* row : managed) printf("%d", row[0]);
}

struct Figure {
    __host__ __device__ virtual int corners() const { return 0; }
    __host__ __device__ virtual int area() const { return 0; }
};
struct Square : Figure {
    int side = 5;
    __host__ __device__ int area() const override { return side * side; }
};
__global__ void build(Square* place) { new (place) Square; }
__global__ void measure(const Figure* figure, int* out) {
    *out = figure->area();  // copied_object, managed_object
}
__global__ void read_side(const Square* square, int* out) { *out = square->side; }

void copied_object(bool wrong) {
    Square own, *square = zeros<Square>(1);
    cudaMemcpy(square, &own, sizeof own, cudaMemcpyHostToDevice);  // copied_object: host-object
    read_side<<<1, 1>>>(square, zeros(1));
    if (!wrong) build<<<1, 1>>>(square);
    measure<<<1, 1>>>(square, zeros(1));
}
void managed_object(bool wrong) {
    Square* square = nullptr;
    cudaMallocManaged(&square, sizeof(Square));
    if (wrong) new (square) Square;  // managed_object: host-object
    if (!wrong) build<<<1, 1>>>(square);
    measure<<<1, 1>>>(square, zeros(1));
}

int* managed_zeros(size_t count) {
    int* v = nullptr;
    cudaMallocManaged(&v, count * sizeof(int));
    memset(v, 0, count * sizeof(int));
    return v;
}

__global__ void raise_to_thread(int* most) { atomicMax_system(most, thread()); }
void raise_on_host(int* most, int value) {
    int guess = *most;
    while (guess < value && !__sync_bool_compare_and_swap(most, guess, value)) guess = *most;
}
void host_swaps(bool wrong) {
    int* most = managed_zeros(1);
    raise_to_thread<<<1, 32>>>(most);  // host_swaps: race
    for (int value = 20; value < 40; ++value) raise_on_host(most, value);
    if (wrong) printf("%d\n", *most);  // host_swaps
}
void swap_after_wait(bool wrong) {
    int* most = managed_zeros(1);
    raise_to_thread<<<1, 32>>>(most);  // swap_after_wait: race
    if (!wrong) cudaDeviceSynchronize();
    const int seen = *most;  // swap_after_wait
    cudaDeviceSynchronize();
    __sync_val_compare_and_swap(most, seen, 0);
}

__global__ void double_and_add(int* x) {
    int guess = *x, old = 0;
    while ((old = atomicCAS_system(x, guess, 2 * guess + 1)) != guess) guess = old;
}
void kernel_swaps(bool wrong) {
    int* x = managed_zeros(1);
    double_and_add<<<1, 8>>>(x);  // kernel_swaps: race
    __sync_fetch_and_add(x, 1);
    if (wrong) *x = 0;  // kernel_swaps
}

__global__ void count_with_host(int* count, bool wrong) {
    if (wrong) atomicAdd(count, 1);  // atomic_for_device: race
    if (!wrong) atomicAdd_system(count, 1);
}
void atomic_for_device(bool wrong) {
    int* count = managed_zeros(1);
    count_with_host<<<1, 32>>>(count, wrong);
    __sync_fetch_and_add(count, 1);  // atomic_for_device
}

int main(int, char** arguments) {
    return run_case(arguments, {CASE(chrono_clock),
                                CASE(clock_in_helper),
                                CASE(clocks_that_time_no_kernel),
                                CASE(event_time),
                                CASE(lost_output),
                                CASE(idle_stream),
                                CASE(prefetch_takes_its_turn),
                                CASE(staged_upload),
                                CASE(copies_that_wait),
                                CASE(streams_come_and_go),
                                CASE(short_download),
                                CASE(parts_come_back),
                                CASE(leak),
                                CASE(table_of_rows),
                                CASE(copied_object),
                                CASE(managed_object),
                                CASE(host_swaps),
                                CASE(swap_after_wait),
                                CASE(kernel_swaps),
                                CASE(atomic_for_device)});
}

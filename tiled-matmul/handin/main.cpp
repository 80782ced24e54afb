// Multiplies the handout's matrices on the GPU and on the CPU, and prints the times and the verdict.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "../tiled-matmul.h"

static int whole_number(const char* word) {
    char* end = nullptr;
    const long number = std::strtol(word, &end, 10);
    if (end == word || *end != '\0' || number < 1 || number > 1000000) {
        throw std::invalid_argument(std::string("not a valid size: ") + word);
    }
    return int(number);
}

template <class Work>
static double host_seconds(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main(int argc, char** argv) try {
    if (argc > 3) throw std::invalid_argument("expected at most 2 arguments");
    const int n = argc > 1 ? whole_number(argv[1]) : 1024;
    const int tile = argc > 2 ? whole_number(argv[2]) : default_tile_width;
    if (tile < 2 || tile > 32 || (tile & (tile - 1)) != 0) {
        throw std::invalid_argument("TILE_WIDTH must be 2, 4, 8, 16 or 32");
    }
#if defined(__GNUC__) && !defined(__OPTIMIZE__)
    std::fprintf(stderr,
                 "Built without -O3: the CPU is several times slower than it could be, which inflates "
                 "the speed-ups.\n");
#endif

    const size_t count = size_t(n) * n;
    std::vector<float> A(count), B(count), C(count), on_host(count);
    const double setup = host_seconds([&] { initialise(A.data(), B.data(), n); });
    const GpuSeconds gpu = MatrixMulOnDevice(A.data(), B.data(), C.data(), n, tile, covering_grid(n, tile));
    const double cpu = host_seconds([&] { MatrixMulOnHost(A.data(), B.data(), on_host.data(), n); });

    double error = 0;
    for (size_t i = 0; i < count; i++) {
        if (C[i] != on_host[i]) error = std::max(error, std::fabs(double(C[i]) / on_host[i] - 1));
    }
    std::printf("Matrix size: %d x %d, tile width %d\n", n, n, tile);
    std::printf("Filling time: %.4f ms\n", 1e3 * setup);
    std::printf("CPU time: %.4f ms (one thread, sums in double, loops in i-k-j order)\n", 1e3 * cpu);
    std::printf("Kernel time: %.4f ms\n", 1e3 * gpu.kernel);
    std::printf("Transfer time: %.4f ms\n", 1e3 * gpu.transfers);
    std::printf("Speed-up without transfers: %.2f\n", cpu / gpu.kernel);
    std::printf("Speed-up with transfers: %.2f\n", (setup + cpu) / (gpu.kernel + gpu.transfers));
    std::printf("Relative error against the CPU: %.1e in the worst element\n", error);
    if (!verify(A.data(), B.data(), C.data(), n)) return 1;
    std::printf("Test PASSED\n");
    return 0;
} catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "%s\nusage: %s [N [TILE_WIDTH]]\n", error.what(), argv[0]);
    return 2;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}

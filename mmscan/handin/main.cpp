// Makes X, scans it and prints the times. -DVERBOSE, -DINTERACTIVE, -DRANDOM and -DCHECKING add to that.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "../mmscan.h"

static int whole_number(const char* word, long most) {
    char* end = nullptr;
    const long number = std::strtol(word, &end, 10);
    if (*end != '\0' || number < 1 || number > most) throw std::invalid_argument(std::string("bad ") + word);
    return int(number);
}

// Signed permutations of the rows of I - bend * u * u'. With bend 0 products are exact; 2 is a reflection.
inline void fill_random(std::vector<float>& X, long B, double bend) {
    std::mt19937 random(1);
    std::vector<long> order(B);
    std::vector<double> u(B);
    std::iota(order.begin(), order.end(), 0);
    for (float* row = X.data(); row != X.data() + X.size();) {
        std::shuffle(order.begin(), order.end(), random);
        for (double& value : u) value = double(random()) - 2147483647.5;
        const double scale = bend / std::inner_product(u.begin(), u.end(), u.begin(), 0.0);
        for (long i : order) {
            const double sign = random() % 2 ? 1 : -1;
            for (long j = 0; j < B; j++) *row++ = float(sign * ((i == j) - scale * u[i] * u[j]));
        }
    }
}

struct Error {
    double size;
    long first_wrong;  // the first matrix over the limit, or -1
};

// The largest max|Y - Y64| / max|Y64| of any matrix, where Y64 is the scan in double. NaN gives infinity.
inline Error largest_error(const std::vector<float>& X, const std::vector<float>& Y, long B, double limit) {
    std::vector<double> Y64(X.begin(), X.begin() + B * B), before(B * B);
    Error largest{0, -1};
    for (long n = 0, at = 0; at < long(X.size()); n++, at += B * B) {
        if (at > 0) before = Y64, std::fill(Y64.begin(), Y64.end(), 0.0);
        for (long ik = 0; at > 0 && ik < B * B; ik++) {
            if (before[ik] == 0) continue;
            for (long j = 0; j < B; j++) Y64[ik / B * B + j] += before[ik] * X[at + ik % B * B + j];
        }
        double error = 0, scale = 0;
        for (long e = 0; e < B * B; e++) {
            if (std::isnan(Y[at + e] - Y64[e])) error = INFINITY;
            error = std::max(error, std::abs(Y[at + e] - Y64[e])), scale = std::max(scale, std::abs(Y64[e]));
        }
        if (error > 0) largest.size = std::max(largest.size, std::isinf(error) ? error : error / scale);
        if (largest.size > limit && largest.first_wrong < 0) largest.first_wrong = n;
    }
    return largest;
}

int main(int argc, char** argv) try {
    if (argc < 3 || argc > 5) throw std::invalid_argument("expected 2 to 4 arguments");
    const int N = whole_number(argv[1], 2147483647), B = whole_number(argv[2], 128), size = B * B;
    const int blocks = argc > 3 ? whole_number(argv[3], 2147483647) : G;
    const int side = argc > 4 ? whole_number(argv[4], 32) : S;
    std::vector<float> X(size_t(N) * size, 1.0f), Y(X.size());
#if defined(INTERACTIVE)
    for (float& value : X) {
        if (std::scanf("%f ,", &value) != 1) throw std::runtime_error("expected N * B * B numbers on stdin");
    }
#elif defined(RANDOM)
    fill_random(X, B, 2);
#else
    for (long n = 1; n < N; n++) std::fill_n(&X[n * size], size, float((n + 1.0) / (double(B) * n)));
#endif
    const PartSeconds t = MMScanCUDA(X.data(), Y.data(), N, B, blocks, side);
    const double seconds = t.copy_in + t.phase_1 + t.phase_2 + t.phase_3 + t.copy_out;
#ifdef VERBOSE
    for (size_t e = 0; e < Y.size(); e++) std::printf("%.9g%c", Y[e], (e + 1) % B ? ',' : '\n');
#endif
    std::printf("Copy in:\t%f sec.\nPhase 1:\t%f sec.\nPhase 2:\t%f sec.\n", t.copy_in, t.phase_1, t.phase_2);
    std::printf("Phase 3:\t%f sec.\nCopy out:\t%f sec.\n", t.phase_3, t.copy_out);
    std::printf("Execution time for CUDA:\t%f sec.\n", seconds);
#ifdef CHECKING
#if defined(RANDOM) && !defined(INTERACTIVE)
    const double bound = 1e-6 * std::sqrt(N) + 1e-6;
#else
    const double bound = std::ldexp(double(N) * B, -24) + 1e-6;
#endif
    const Error given = largest_error(X, Y, B, bound);
    const auto start = std::chrono::steady_clock::now();
    MMScan(X.data(), Y.data(), N, B);
    const double serial = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    fill_random(X, B, 0);
    MMScanCUDA(X.data(), Y.data(), N, B, blocks, side);
    const Error exact = largest_error(X, Y, B, 0);
    std::printf("Execution time for SEQ:\t%f sec.\nSpeed-up:\t%.2f\n", serial, serial / seconds);
    std::printf("Largest error:\t%.3g (limit %.3g)\n", given.size, bound);
    if (given.first_wrong >= 0)
        std::printf("On this input, Y[%ld] is the first matrix over that limit.\n", given.first_wrong);
    if (exact.first_wrong >= 0) {
        std::printf(
            "A second run, on permutation matrices, must be exact, and Y[%ld] is the first matrix that is "
            "not.\n"
            "Unlike the usual input, they show a product in the wrong order and a matrix that is left out.\n",
            exact.first_wrong);
    }
    const bool passed = given.first_wrong < 0 && exact.first_wrong < 0;
    std::printf("TEST %s\n", passed ? "PASSED" : "FAILED");
    if (!passed) return 1;
#endif
    return 0;
} catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "%s\nusage: %s N B [G [S]]\n", error.what(), argv[0]);
    return 2;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}

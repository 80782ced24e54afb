// The kinds of input that the tests and the benchmark multiply.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "../program/engines.h"
#include "common/base/parallel.h"
#include "common/base/random.h"

namespace matmul {

struct Pair {
    int n;
    std::vector<float> a, b;

    Problem problem() const { return {a.data(), b.data(), n}; }
};

// Uniform from `least` to 1, with all 24 bits in use.
inline Pair random_pair(int n, double least, uint64_t seed = 1) {
    Pair pair{n, std::vector<float>(size_t(n) * n), std::vector<float>(size_t(n) * n)};
    lab::parallel_for(n, [&](size_t i) {
        for (size_t j = 0; j < size_t(n); j++) {
            pair.a[i * n + j] = float(least + (1 - least) * lab::random_fraction(2 * seed, i, j));
            pair.b[i * n + j] = float(least + (1 - least) * lab::random_fraction(2 * seed + 1, i, j));
        }
    });
    return pair;
}

inline Pair built_in_pair(int n) {
    Pair pair{n, std::vector<float>(size_t(n) * n), std::vector<float>(size_t(n) * n)};
    built_in_input(pair.a.data(), pair.b.data(), n);
    return pair;
}

// The last line is scaled by 10^power, the first by 10^-power, and those between evenly.
struct Scaling {
    int rows, columns;
};

inline Pair scaled_pair(int n, Scaling of_a, Scaling of_b) {
    Pair pair = random_pair(n, -1);
    const auto scale = [n](std::vector<float>& matrix, Scaling powers) {
        std::vector<double> rows(n), columns(n);
        for (int i = 0; i < n; i++) {
            rows[i] = std::pow(10, powers.rows * (2.0 * i / (n - 1) - 1));
            columns[i] = std::pow(10, powers.columns * (2.0 * i / (n - 1) - 1));
        }
        for (size_t i = 0; i < matrix.size(); i++)
            matrix[i] = float(matrix[i] * rows[i / n] * columns[i % n]);
    };
    scale(pair.a, of_a);
    scale(pair.b, of_b);
    return pair;
}

struct Kind {
    const char* name;
    Pair (*make)(int n);
};

constexpr Kind kinds[] = {
    {"signed", [](int n) { return random_pair(n, -1); }},
    {"all positive", [](int n) { return random_pair(n, 0); }},
    {"built-in", built_in_pair},
    {"A's rows 1e-15 to 1e15",
     [](int n) {
         return scaled_pair(n, {15, 0}, {0, 0});
     }},
    {"A's and B's rows 1e-15 to 1e15",
     [](int n) {
         return scaled_pair(n, {15, 0}, {15, 0});
     }},
    {"B's rows 1e-15 to 1e15, A's columns inversely",
     [](int n) {
         return scaled_pair(n, {0, -15}, {15, 0});
     }},
};

}  // namespace matmul

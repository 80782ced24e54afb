// The right output, for tools that have no kernel to ask: serial OUTPUT INPUT TIMESTEPS X_limit Y_limit
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

static int fail(const char* why) {
    std::fprintf(stderr, "%s\n", why);
    return 1;
}

int main(int argc, char** argv) try {
    if (argc < 6) return fail("too few arguments");
    const long steps = std::stol(argv[3]), columns = std::stol(argv[4]), rows = std::stol(argv[5]);
    std::vector<double> plate(rows * columns), next(plate.size());

    std::ifstream input(argv[2]);
    if (!input) return fail("cannot read it");
    for (long at = 0; at < rows * columns; at++) {
        if (!(input >> plate[at])) return fail("it has too few numbers");
        input.ignore(1L << 30, (at + 1) % columns != 0 ? ',' : '\n');
    }

    for (long step = 0; step < steps; step++) {
        for (long y = 0; y < rows; y++) {
            const double *here = &plate[y * columns], *above = &plate[(y + rows - 1) % rows * columns],
                         *below = &plate[(y + 1) % rows * columns];
            for (long x = 0; x < columns; x++) {
                const long before = x > 0 ? x - 1 : columns - 1, after = x + 1 < columns ? x + 1 : 0;
                next[y * columns + x] = (here[x] + above[x] + below[x] + here[before] + here[after]) * 0.2;
            }
        }
        plate.swap(next);
    }

    std::FILE* const output = std::fopen(argv[1], "w");
    for (long at = 0; output != nullptr && at < rows * columns; at++)
        std::fprintf(output, "%.3f%c", plate[at], (at + 1) % columns != 0 ? ',' : '\n');
    return output != nullptr && std::fclose(output) == 0 ? 0 : fail("cannot write the output");
} catch (const std::exception& error) {
    return fail(error.what());
}

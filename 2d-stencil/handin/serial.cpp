// The right output, for tools that have no kernel to ask: serial OUTPUT INPUT TIMESTEPS X_limit Y_limit
#include <cstdio>
#include <cstdlib>
#include <vector>

static int fail(const char* why) {
    std::fprintf(stderr, "%s\n", why);
    return 1;
}

int main(int argc, char** argv) {
    if (argc < 6) return fail("too few arguments");
    const long steps = std::atol(argv[3]), columns = std::atol(argv[4]), rows = std::atol(argv[5]);
    std::vector<double> plate(rows * columns), next(plate.size());

    std::FILE* const input = std::fopen(argv[2], "r");
    if (input == nullptr) return fail("cannot read it");
    for (long at = 0; at < rows * columns; at++) {
        const char* const format = (at + 1) % columns != 0 ? "%lf ," : "%lf%*[^\n]";
        if (std::fscanf(input, format, &plate[at]) != 1) return fail("it has too few numbers");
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
}

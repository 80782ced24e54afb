#include "common/bench/bench.h"
#include "parts.h"

int main(int argc, char** argv) {
    return lab::bench::run(argc, argv, [] {
        video::bench_kernels();
        video::bench_command();
    });
}

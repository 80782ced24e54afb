// Runs one engine on a small input, for `make ladder` to watch. usage: small_run ENGINE
#include "../mmscan.h"
#include "common/device/cuda_helpers.h"
#include "rungs.h"

int main(int, char** argv) {
    using namespace mmscan::ladder;
    const Rung* rung = lab::find_rung(rungs, argv[1]);
    const int N = 128, B = 32;
    if (rung != nullptr) {
        DeviceBuffer<float> X(N * B * B), Y(N * B * B);
        X.clear();
        rung->run(X.get(), Y.get(), N, B);
    } else {
        std::vector<float> X(N * B * B), Y(X);
        MMScanCUDA(X.data(), Y.data(), N, B, 16, 16);
    }
}

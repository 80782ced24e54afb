// Runs one engine on a small input, for `make ladder` to watch. usage: small_run ENGINE
#include "../tiled-matmul.h"
#include "common/device/cuda_helpers.h"
#include "rungs.h"

int main(int, char** argv) {
    using namespace matmul::ladder;
    const Rung* rung = lab::find_rung(rungs, argv[1]);
    const int Width = 128;
    if (rung != nullptr) {
        DeviceBuffer<float> M(Width * Width), N(Width * Width), P(Width * Width);
        M.clear();
        N.clear();
        rung->run(M.get(), N.get(), P.get(), Width);
    } else {
        std::vector<float> M(Width * Width), N(Width * Width), P(Width * Width);
        MatrixMulOnDevice(M.data(), N.data(), P.data(), Width, 32, covering_grid(Width, 32));
    }
}

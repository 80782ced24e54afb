// Runs one engine on a small input, for `make ladder` to watch. usage: small_run ENGINE
#include "../2d-stencil.h"
#include "common/device/cuda_helpers.h"
#include "rungs.h"

int main(int, char** argv) {
    using namespace stencil::ladder;
    const Rung* rung = lab::find_rung(rungs, argv[1]);
    const int X = 208, Y = 160, steps = 12;
    DeviceBuffer<double> first(X * Y), second(X * Y);
    first.clear();
    if (rung != nullptr) {
        Plates plates{first.get(), second.get(), X, Y};
        rung->run(plates, steps);
    } else {
        run_timesteps(first.get(), X, Y, steps, dim3(X, Y), dim3(16, 16));
    }
}

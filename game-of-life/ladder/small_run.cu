// Runs one engine on a small input, for `make ladder` to watch. usage: small_run ENGINE
#include "../game-of-life.h"
#include "common/device/cuda_helpers.h"
#include "rungs.h"

int main(int, char** argv) {
    using namespace life::ladder;
    const Rung* rung = lab::find_rung(rungs, argv[1]);
    const int X = 112, Y = 960, generations = 8;
    DeviceBuffer<unsigned> first(X * Y), second((X + 2) * (Y + 2));
    first.clear();
    second.clear();
    if (rung != nullptr) {
        Boards boards{first.get(), second.get(), X, Y, rung->packed ? Y / 32 : Y};
        rung->run(boards, generations);
    } else {
        run_generations((int*)first.get(), (int*)second.get(), X, Y, generations, dim3(X, Y), dim3(16, 16));
    }
}

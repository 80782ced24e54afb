// Runs one engine on a small input, for `make ladder` to watch. usage: small_run ENGINE
#include "../video-effect.h"
#include "common/device/cuda_helpers.h"
#include "rungs.h"

int main(int, char** argv) {
    using namespace video::ladder;
    const Rung* rung = lab::find_rung(rungs, argv[1]);
    const video::FrameShape shape{160, 96};
    const int side = 5;
    DeviceBuffer<float> weights(side * side), in(shape.values()), out(shape.values());
    weights.clear();
    in.clear();
    if (rung != nullptr) {
        rung->run(
            {(uint8_t*)in.get(), (uint8_t*)out.get(), shape, 1, weights.get(), side, video::Target::video});
    } else {
        std::vector<float*> outs{out.get()};
        cudaStream_t stream = nullptr;
        launch_frames({in.get()}, outs, shape.width, shape.height, weights.get(), side, side, &stream, 1,
                      dim3(shape.width, shape.height), dim3(16, 16));
    }
}

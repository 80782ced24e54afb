// The phases of --strided alone, for a sweep to count their loads. usage: strided_run N B G S
#include <string>

#include "../program/engines.h"
#include "common/device/cuda_helpers.h"

int main(int argc, char** argv) try {
    if (argc != 5) return 2;
    const mmscan::Size size{std::stoi(argv[1]), std::stoi(argv[2])};
    DeviceBuffer<float> X(size.floats()), Y(size.floats());
    X.clear();
    mmscan::strided_phases(X.get(), Y.get(), size, {std::stoi(argv[3]), std::stoi(argv[4])});
} catch (const std::exception&) {
    return 1;
}

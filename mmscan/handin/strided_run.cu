// The phases of --strided alone, for a sweep to count their loads. usage: strided_run N B G S
#include <cstdlib>

#include "../program/strided.cu"  // NOLINT(bugprone-suspicious-include)

int main(int argc, char** argv) try {
    if (argc != 5) return 2;
    const mmscan::Size size{std::atoi(argv[1]), std::atoi(argv[2])};
    DeviceBuffer<float> X(size.floats()), Y(size.floats());
    X.clear();
    mmscan::strided_phases(X.get(), Y.get(), size, {std::atoi(argv[3]), std::atoi(argv[4])});
} catch (const CudaError&) {
    return 1;
}

// The `course` and `serial` engines: mmscan.cu behind the interface that the driver uses.
#include <cmath>

#include "../mmscan.h"
#include "common/base/clock.h"
#include "common/base/errors.h"
#include "common/base/memory.h"
#include "common/device/cuda_helpers.h"
#include "common/device/device.h"
#include "engines.h"

namespace mmscan {

double scan_serial(Size size, const float* x, float* y) {
    const lab::Stopwatch watch;
    MMScan(x, y, size.n, size.b);
    return watch.seconds();
}

double course_device_bytes(Size size, int blocks) {
    return 2 * size.bytes() + 2 * Size{blocks, size.b}.bytes();
}

void require_course_fits(int b) {
    const double needed = Size{3, b}.bytes();
    if (needed <= 48 * 1024) return;  // every card has that, and asking means waiting for the context
    const double offered = double(lab::device::shared_memory_per_block());
    if (needed <= offered) return;
    throw lab::RunError(
        lab::text("B = ", b, " needs ", lab::format_bytes(needed),
                  " of shared memory a block, and this device has ", lab::format_bytes(offered),
                  ": the course engine goes to B = ", int(std::sqrt(offered / Size{3, 1}.bytes())),
                  " here, --engine tuned to ", largest_tuned_b, ", and serial further"));
}

Times scan_with_copies(Size size, const float* x, float* y,
                       const std::function<Times(const float* X, float* Y)>& phases) {
    DeviceBuffer<float> x_gpu(size.floats()), y_gpu(size.floats());
    GpuTimer copy_in;
    x_gpu.upload(x);
    const double copy_in_seconds = copy_in.seconds();
    Times times = phases(x_gpu.get(), y_gpu.get());
    GpuTimer copy_out;
    y_gpu.download(y);
    times.copy_out = copy_out.seconds();
    times.copy_in = copy_in_seconds;
    times.elapsed = times.copy_in + times.kernels() + times.copy_out;
    return times;
}

Times scan_course(Size size, const float* x, float* y, CourseShape shape) {
    if (shape.strided)
        return scan_with_copies(size, x, y,
                                [&](const float* X, float* Y) { return strided_phases(X, Y, size, shape); });
    const PartSeconds parts = MMScanCUDA(x, y, size.n, size.b, shape.blocks, shape.side);
    return {parts.copy_in,
            parts.phase_1,
            parts.phase_2,
            parts.phase_3,
            parts.copy_out,
            parts.copy_in + parts.phase_1 + parts.phase_2 + parts.phase_3 + parts.copy_out,
            lab::Launch{{shape.blocks, 1}, {shape.side, shape.side}}};
}

}  // namespace mmscan

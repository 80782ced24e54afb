// The `course` and `serial` engines: mmscan.cu behind the interface that the driver uses.
#include <cmath>

#include "../mmscan.h"
#include "common/base/clock.h"
#include "common/base/errors.h"
#include "common/base/memory.h"
#include "common/device/device.h"
#include "engines.h"

namespace mmscan {

double scan_serial(Size size, const float* x, float* y) {
    const lab::Stopwatch watch;
    MMScan(x, y, size.n, size.b);
    return watch.seconds();
}

double course_device_bytes(Size size, CourseShape shape) {
    return 2 * size.bytes() + 2 * Size{shape.blocks, size.b}.bytes();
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

Times scan_course(Size size, const float* x, float* y, CourseShape shape) {
    const PartSeconds parts = MMScanCUDA(x, y, size.n, size.b, shape.blocks, shape.side, shape.strided);
    return {parts.copy_in,
            parts.phase_1,
            parts.phase_2,
            parts.phase_3,
            parts.copy_out,
            parts.copy_in + parts.phase_1 + parts.phase_2 + parts.phase_3 + parts.copy_out,
            lab::Launch{{shape.blocks, 1}, {shape.side, shape.side}}};
}

}  // namespace mmscan

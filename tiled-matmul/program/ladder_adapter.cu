// The rungs of ladder/ behind the interface that the driver uses.
#include "common/device/cuda_helpers.h"
#include "engines.h"

namespace matmul {

DeviceRun multiply_rung(const ladder::Rung& rung, const Problem& problem, float* out) {
    const size_t count = size_t(problem.n) * problem.n;
    DeviceBuffer<float> a(count), b(count), product(count);
    GpuTimer copy_in;
    a.upload(problem.a);
    b.upload(problem.b);
    const double copy_in_seconds = copy_in.seconds();

    const lab::Timing kernel = rung.run(a.get(), b.get(), product.get(), problem.n);

    GpuTimer copy_out;
    product.download(out);
    return {kernel.seconds, copy_in_seconds + copy_out.seconds(), kernel.launch};
}

}  // namespace matmul

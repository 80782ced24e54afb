#include <cuda_runtime.h>

#include "series.h"

namespace mmscan {

Series::Series(Size size, uint64_t seed)
    : size_(size), x_(allocate(size)), y_(allocate(size)), expected_(allocate(size)) {
    fill_rotations(size, seed, x_.get());
    serial_seconds_ = scan_serial(size, x_.get(), y_.get());
    scan_in_double(size, x_.get(), expected_.get());
}

Series::~Series() {
    if (!first_) return;
    for (float* array : {x_.get(), y_.get()}) cudaHostUnregister(array);
    cudaGetLastError();
}

Times Series::scan(CourseShape shape) {
    // An earlier result may still lie in the card's memory, and must not pass for this one. A power of two
    // changes no rounding.
    const float factor = scale_ < 0x1p20f ? 2 : 0x1p-20f;
    for (size_t e = 0; e < size_.matrix_floats(); e++) x_[e] *= factor;
    scale_ *= factor;

    Times times = scan_course(size_, x_.get(), y_.get(), shape);
    if (!first_) {
        // The first copies were timed as a plain run has them. Pinning makes the rest several times as quick.
        first_ = times;
        for (float* array : {x_.get(), y_.get()})
            cudaHostRegister(array, size_.floats() * sizeof(float), cudaHostRegisterDefault);
        cudaGetLastError();  // if that is refused, they are only slower
    }
    times.copy_in = first_->copy_in;
    times.copy_out = first_->copy_out;
    times.elapsed = times.copy_in + times.kernels() + times.copy_out;
    return times;
}

Deviation Series::deviation() const { return deviation_from(size_, expected_.get(), scale_, y_.get()); }

}  // namespace mmscan

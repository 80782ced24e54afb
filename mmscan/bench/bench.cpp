// make bench: the kernels with all of X on the card, and then the whole way from host to host.
#include "common/bench/bench.h"

#include <algorithm>
#include <cmath>

#include "../program/build_flags.h"
#include "../program/check.h"
#include "../program/engines.h"
#include "../tuned/device_scan.h"
#include "common/base/clock.h"
#include "common/base/errors.h"
#include "common/device/streams.h"

namespace mmscan {
namespace {

namespace bench = lab::bench;

constexpr Size first_size{500'000, 32}, second_size{100'000, 64};

// The same B, with as many matrices as leave room on the card for this many arrays.
Size fitting(Size size, int arrays) {
    return {bench::halved_to_fit(size.n, [&](int n) { return arrays * Size{n, size.b}.bytes(); }), size.b};
}

// The same two arrays serve every case, since pinning them takes longer than most cases.
struct Arrays {
    lab::PinnedBuffer<float> x{first_size.floats()}, y{first_size.floats()};
};

// Fills y, and returns its time.
using Scan = std::function<double()>;

void check(const std::string& what, Size size, const float* x, float* y, const Scan& scan) {
    fill_nan(size, y);
    scan();
    bench::require_correct(largest_deviation(size, x, y).error < error_limit(size, true), what);
}

double checked_seconds(const std::string& what, Size size, const float* x, float* y, const Scan& scan) {
    check(what, size, x, y, scan);
    return bench::median_seconds(scan);
}

double tuned_kernel_seconds(const std::string& work, Size size, const float* x, float* y) {
    const std::unique_ptr<DeviceScan> scan = make_device_scan(size);
    DeviceBuffer<float> x_gpu(size.floats()), y_gpu(size.floats()), scratch(scan->scratch_floats(size.n));
    const Chunk all{x_gpu.get(), y_gpu.get(), size.n, nullptr, scratch.get()};
    x_gpu.upload(x);
    y_gpu.clear();
    bool downloaded = false;
    return checked_seconds(work + ", tuned", size, x, y, [&] {
        GpuTimer timer;
        scan->phase_1(all, nullptr);
        scan->phase_2(all, nullptr);
        scan->phase_3(all, nullptr);
        const double seconds = timer.seconds();
        if (!downloaded) y_gpu.download(y);
        downloaded = true;
        return seconds;
    });
}

// The limit is one read and one write of X, or the two products a matrix that a parallel scan needs.
void measure_kernels(const Arrays& arrays, Size size, const std::vector<CourseShape>& shapes) {
    float *x = arrays.x.get(), *y = arrays.y.get();
    const std::string work = lab::text("scan kernels, N ", size.n, ", B ", size.b);
    const double bytes = 2 * size.bytes(), fmas = 2.0 * size.floats() * size.b;
    const double limit =
        std::max(bytes / bench::copy_bytes_per_second(), fmas / bench::float_fmas_per_second());
    fill_rotations(size, 1, x);

    double course = 0;
    for (const CourseShape& shape : shapes) {
        const std::string name =
            lab::text(shape.strided ? "strided" : "course", " G ", shape.blocks, " S ", shape.side);
        const double seconds = checked_seconds(lab::text(work, ", ", name), size, x, y,
                                               [&] { return scan_course(size, x, y, shape).kernels(); });
        if (course == 0) course = seconds;
        bench::print({work, name, seconds, bytes, "B/s", course, limit});
    }
    bench::print({work, "tuned", tuned_kernel_seconds(work, size, x, y), bytes, "B/s", course, limit});
    if (size.b != 8 && size.b < 32) return;
    bench::print_command(lab::text("MMScanCUDA ", size.n, ' ', size.b, " --random 1 --engine tuned"), bytes,
                         "B/s");
}

double overlapped_copy_seconds(const Arrays& arrays, Size size, float* in, const float* out) {
    const lab::Stream up, down;
    const size_t bytes = size.floats() * sizeof(float);
    const lab::Stopwatch watch;
    CUDA_CHECK(cudaMemcpyAsync(in, arrays.x.get(), bytes, cudaMemcpyHostToDevice, up.get()));
    CUDA_CHECK(cudaMemcpyAsync(arrays.y.get(), out, bytes, cudaMemcpyDeviceToHost, down.get()));
    up.wait();
    down.wait();
    return watch.seconds();
}

// The limit is the two copies of the pinned arrays. The bus's speed drifts, so they are timed in turn with
// the rest.
void measure_host_to_host(const Arrays& pinned, Size size, float* x, float* y, CourseShape shape) {
    const std::string work = lab::text("scan N ", size.n, ", B ", size.b,
                                       x == pinned.x.get() ? ", pinned host" : ", pageable host");
    const std::vector<std::string> names{"course", "tuned", "tuned within 200 MB", "two pinned copies"};
    std::vector<Scan> runs{[&] { return scan_course(size, x, y, shape).elapsed; },
                           [&] { return scan_tuned(size, x, y, HUGE_VAL).elapsed; },
                           [&] { return scan_tuned(size, x, y, 200e6).elapsed; }};
    fill_rotations(size, 1, x);
    for (size_t i = 0; i < runs.size(); i++) check(work + ", " + names[i], size, x, y, runs[i]);
    const DeviceBuffer<float> in(size.floats()), out(size.floats());
    runs.emplace_back([&] { return overlapped_copy_seconds(pinned, size, in.get(), out.get()); });

    const std::vector<double> seconds = bench::median_seconds_in_turns(runs);
    for (size_t i = 0; i < runs.size(); i++)
        bench::print({work, names[i], seconds[i], 2 * size.bytes(), "B/s", seconds.front(), seconds.back()});
}

void measure_all() {
    const Arrays arrays;
    const CourseShape usual{build_flags().blocks, build_flags().side},
        strided{usual.blocks, usual.side, true};
    for (const Size size : {first_size, second_size})
        measure_kernels(arrays, fitting(size, 2), {usual, strided});
    for (const int b : {2, 4, 8, 16})
        measure_kernels(arrays, fitting({int(first_size.floats() / (b * b)), b}, 2),
                        {{b < 16 ? 4224 : 1056, b}});

    const Size size = fitting(first_size, 4);  // an engine's two, beside the two of the plain copies
    measure_host_to_host(arrays, size, arrays.x.get(), arrays.y.get(), usual);
    measure_host_to_host(arrays, size, allocate(size).get(), allocate(size).get(), usual);
}

}  // namespace
}  // namespace mmscan

int main(int argc, char** argv) { return lab::bench::run(argc, argv, mmscan::measure_all); }

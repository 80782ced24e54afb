// The `tuned` engine: X goes through the card in chunks, each scanned on from the last Y of the one before,
// while the next chunk arrives and the one before leaves.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "../program/engines.h"
#include "common/base/clock.h"
#include "common/base/errors.h"
#include "common/base/memory.h"
#include "common/device/copy_pipeline.h"
#include "common/device/device.h"
#include "device_scan.h"

namespace mmscan {
namespace {

constexpr int most_slots = 3;

// Each chunk pays about 0.1 ms for launches and for a tree of its own, which favours few chunks. With pinned
// memory the copies in and out overlap, but for the first and the last, which favours many.
constexpr double wanted_chunks = 16, least_chunk_bytes = 32e6, most_chunk_bytes = 256e6;

// Copies from and to pageable memory take turns anyway. There a chunk is about 2 ms of work for the card.
constexpr double pageable_bytes_per_multiprocessor = 16e6;

constexpr double left_free = 64e6;    // for the driver's own needs
constexpr int warm_up_matrices = 16;  // enough to reach every kernel

struct Plan {
    int chunk, slots;
    double bytes;
};

Plan plan_for(Size size, const DeviceScan& scan, int chunk) {
    const int slots = std::min(most_slots, lab::ceil_div(size.n, chunk));
    return {chunk, slots,
            2 * slots * Size{chunk, size.b}.bytes() + double(scan.scratch_floats(chunk) * sizeof(float))};
}

// The card's free memory is not a limit until it has to be, so that the grouping does not vary with it.
Plan make_plan(Size size, const DeviceScan& scan, double limit, bool pinned) {
    const double chunk_bytes =
        pinned ? std::clamp(size.bytes() / wanted_chunks, least_chunk_bytes, most_chunk_bytes)
               : pageable_bytes_per_multiprocessor * lab::device::multiprocessors();
    const double room = std::min(limit, double(lab::device::free_memory()) - left_free);
    const int chunks = int(std::ceil(size.bytes() / chunk_bytes));
    Plan plan = plan_for(size, scan, lab::ceil_div(size.n, chunks));
    while (plan.bytes > room && plan.chunk > 1)
        plan = plan_for(size, scan, plan.chunk - lab::ceil_div(plan.chunk, 8));
    if (plan.bytes <= room) return plan;
    throw lab::RunError(lab::text(
        "even one matrix at a time needs ", lab::format_bytes(plan.bytes), " on the device, and ",
        room == limit ? "--device-memory allows " : "it can spare ", lab::format_bytes(std::max(room, 0.0))));
}

class Streamer {
  public:
    Streamer(const DeviceScan& scan, Plan plan, int b)
        : scan_(scan),
          plan_(plan),
          matrix_floats_(size_t(b) * b),
          scratch_(scan.scratch_floats(plan.chunk)),
          pipeline_(plan.slots, bytes(plan.chunk), bytes(plan.chunk)) {}

    void expect_pageable_memory() { pipeline_.expect_pageable_memory(); }

    Times run(const float* x, float* y, int n) {
        const lab::Stopwatch watch;
        Times times;
        const float* carry = nullptr;  // in the slot before, which is written again only by later kernels
        int slot = 0;
        for (long done = 0; done < n; done += plan_.chunk, slot = (slot + 1) % plan_.slots) {
            const int count = int(std::min<long>(plan_.chunk, n - done));
            collect(slot, times);
            const size_t at = done * matrix_floats_;
            pipeline_.submit(slot, {x + at, bytes(count), y + at, bytes(count)},
                             [&](const void* in, void* out, cudaStream_t stream) {
                                 const Chunk chunk{static_cast<const float*>(in), static_cast<float*>(out),
                                                   count, carry, scratch_.get()};
                                 const lab::Launch launch = queue_phases(chunk, marks_[slot], stream);
                                 if (done == 0) times.launch = launch;
                                 carry = chunk.y + (count - 1) * matrix_floats_;
                             });
        }
        for (int i = 0; i < plan_.slots; i++) collect((slot + i) % plan_.slots, times);
        times.elapsed = watch.seconds();
        return times;
    }

  private:
    struct Marks {
        std::array<lab::Event, 4> between_phases;
        bool pending = false;
    };

    size_t bytes(int matrices) const { return matrices * matrix_floats_ * sizeof(float); }

    lab::Launch queue_phases(const Chunk& chunk, Marks& marks, cudaStream_t stream) const {
        marks.pending = true;
        marks.between_phases[0].record(stream);
        scan_.phase_1(chunk, stream);
        marks.between_phases[1].record(stream);
        scan_.phase_2(chunk, stream);
        marks.between_phases[2].record(stream);
        const lab::Launch launch = scan_.phase_3(chunk, stream);
        marks.between_phases[3].record(stream);
        return launch;
    }

    void collect(int slot, Times& times) {
        if (!std::exchange(marks_[slot].pending, false)) return;
        const lab::CopyPipeline::Seconds seconds = pipeline_.wait(slot);
        const auto& at = marks_[slot].between_phases;
        times.copy_in += seconds.upload;
        times.phase_1 += at[1].seconds_since(at[0]);
        times.phase_2 += at[2].seconds_since(at[1]);
        times.phase_3 += at[3].seconds_since(at[2]);
        times.copy_out += seconds.download;
    }

    const DeviceScan& scan_;
    Plan plan_;
    size_t matrix_floats_;
    DeviceBuffer<float> scratch_;
    std::array<Marks, most_slots> marks_;
    lab::CopyPipeline pipeline_;
};

}  // namespace

double tuned_device_bytes(Size size, double limit) {
    return make_plan(size, *make_device_scan(size), limit, false).bytes;
}

Times scan_tuned(Size size, const float* x, float* y, double limit) {
    const std::unique_ptr<DeviceScan> scan = make_device_scan(size);
    const bool pinned = lab::CopyPipeline::is_pinned(x) && lab::CopyPipeline::is_pinned(y);
    const Plan plan = make_plan(size, *scan, limit, pinned);
    Streamer streamer(*scan, plan, size.b);
    streamer.run(x, y, std::min(plan.chunk, warm_up_matrices));
    if (!pinned && size.bytes() >= least_chunk_bytes) streamer.expect_pageable_memory();
    return streamer.run(x, y, size.n);
}

}  // namespace mmscan

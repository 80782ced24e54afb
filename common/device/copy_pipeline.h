// Sends batches through the card so that the copies in, the kernels and the copies out all overlap:
//
//   upload stream     | in 0 | in 1      | in 2      |
//   kernel stream            | kernels 0 | kernels 1 | kernels 2 |
//   download stream                      | out 0     | out 1     | out 2 |
//
// The host executor runs streams at once and so cannot show a missing wait. That is why all are here.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "common/device/staged_copy.h"

namespace lab {

class CopyPipeline {
  public:
    struct Batch {
        const void* in;  // on the host, like `out`; leave both alone until wait() has returned
        size_t in_bytes;
        void* out;
        size_t out_bytes;
    };

    // Queues a batch's kernels on `stream`. The pointers are the slot's buffers on the card.
    using Kernels = std::function<void(const void* in, void* out, cudaStream_t stream)>;

    struct Seconds {
        double upload = 0, kernels = 0, download = 0;
    };

    // A slot is room on the card for one batch's input and output. Three keep everything busy.
    CopyPipeline(int slots, size_t in_bytes, size_t out_bytes);

    // Call it before the clock starts if batches lie in pageable memory. A StagedCopier then moves those.
    void expect_pageable_memory();

    // Keeps a busy host's delays out of the kernels' time, with a StreamGate. `Kernels` must then not wait.
    void expect_busy_host() { gated_ = true; }

    // Starts a batch in a slot that is new or has been waited for. Kernels run in the order of the calls.
    // With pinned memory this returns at once.
    void submit(int slot, const Batch& batch, const Kernels& kernels);

    // Returns when the slot's output is on the host; at once, with zeros, if the slot has no batch.
    // Another thread may be in submit() for another slot meanwhile, if all batches are pinned.
    Seconds wait(int slot);

    static bool is_pinned(const void* host);

  private:
    struct Slot {
        Slot(size_t in_bytes, size_t out_bytes) : in(in_bytes), out(out_bytes) {}
        DeviceBuffer<char> in, out;
        Batch batch{};
        bool busy = false, download_queued = false;
        Event upload_start, upload_end, kernels_start, kernels_end, download_start, download_end;
    };

    void download(Slot& slot);

    bool gated_ = false;
    std::deque<Slot> slots_;
    std::optional<StagedCopier> copier_;
    Stream uploads_, work_, downloads_;  // last, so that they are drained before anything is freed
};

}  // namespace lab

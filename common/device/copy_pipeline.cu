#include "common/device/copy_pipeline.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "common/base/parallel.h"
#include "common/device/streams_timer.h"

namespace lab {
namespace {

constexpr size_t piece_bytes = size_t(2) << 20;  // large enough for the bus, small enough to stay in cache
constexpr int most_lanes = 16;

}  // namespace

CopyPipeline::CopyPipeline(int slots, size_t in_bytes, size_t out_bytes) {
    for (int slot = 0; slot < slots; slot++) slots_.emplace_back(in_bytes, out_bytes);
}

bool CopyPipeline::is_pinned(const void* host) {
    cudaPointerAttributes attributes{};
    CUDA_CHECK(cudaPointerGetAttributes(&attributes, host));
    return attributes.type == cudaMemoryTypeHost;
}

void CopyPipeline::expect_pageable_memory() {
    const size_t lanes = std::min(usable_cores(), most_lanes);
    if (lanes == 1) return;  // the driver's own staging is as good
    while (lanes_.size() < lanes) lanes_.emplace_back(piece_bytes);
}

void CopyPipeline::staged_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    std::atomic<size_t> next{0};
    parallel_for(std::min(lanes_.size(), bytes / piece_bytes + 1), [&](size_t index) {
        const Lane& lane = lanes_[index];
        char* const stage = lane.buffer.get();
        for (size_t at = next.fetch_add(piece_bytes); at < bytes; at = next.fetch_add(piece_bytes)) {
            const size_t size = std::min(piece_bytes, bytes - at);
            char* const target = static_cast<char*>(to) + at;
            const char* const source = static_cast<const char*>(from) + at;
            if (kind == cudaMemcpyHostToDevice) {
                std::memcpy(stage, source, size);
                CUDA_CHECK(cudaMemcpyAsync(target, stage, size, kind, lane.stream.get()));
                lane.stream.wait();
            } else {
                CUDA_CHECK(cudaMemcpyAsync(stage, source, size, kind, lane.stream.get()));
                lane.stream.wait();
                std::memcpy(target, stage, size);
            }
        }
    });
}

void CopyPipeline::submit(int index, const Batch& batch, const Kernels& kernels) {
    Slot& slot = slots_.at(index);
    if (slot.busy) throw std::logic_error("a slot got a second batch before its first was waited for");
    slot.batch = batch;
    slot.busy = true;

    slot.upload_start.record(uploads_.get());
    if (lanes_.empty() || is_pinned(batch.in)) {
        CUDA_CHECK(
            cudaMemcpyAsync(slot.in.get(), batch.in, batch.in_bytes, cudaMemcpyHostToDevice, uploads_.get()));
    } else {
        staged_copy(slot.in.get(), batch.in, batch.in_bytes, cudaMemcpyHostToDevice);
    }
    slot.upload_end.record(uploads_.get());

    slot.upload_end.hold_back(work_.get());
    StreamGate gate;
    if (gated_) gate.close(work_.get());
    slot.kernels_start.record(work_.get());
    kernels(slot.in.get(), slot.out.get(), work_.get());
    check_launches();
    slot.kernels_end.record(work_.get());
    gate.open();

    // A copy to pageable memory blocks the host, so it is put off until the caller wants to wait.
    slot.download_queued = is_pinned(batch.out);
    if (slot.download_queued) download(slot);
}

void CopyPipeline::download(Slot& slot) {
    const Batch& batch = slot.batch;
    slot.kernels_end.hold_back(downloads_.get());
    slot.download_start.record(downloads_.get());
    if (lanes_.empty() || is_pinned(batch.out)) {
        CUDA_CHECK(cudaMemcpyAsync(batch.out, slot.out.get(), batch.out_bytes, cudaMemcpyDeviceToHost,
                                   downloads_.get()));
    } else {
        downloads_.wait();  // for the kernels
        staged_copy(batch.out, slot.out.get(), batch.out_bytes, cudaMemcpyDeviceToHost);
    }
    slot.download_end.record(downloads_.get());
}

CopyPipeline::Seconds CopyPipeline::wait(int index) {
    Slot& slot = slots_.at(index);
    if (!slot.busy) return {};
    slot.busy = false;
    if (!slot.download_queued) download(slot);
    return {slot.upload_end.seconds_since(slot.upload_start),
            slot.kernels_end.seconds_since(slot.kernels_start),
            slot.download_end.seconds_since(slot.download_start)};
}

}  // namespace lab

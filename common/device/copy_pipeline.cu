#include "common/device/copy_pipeline.h"

#include "common/base/parallel.h"
#include "common/device/streams_timer.h"

namespace lab {

CopyPipeline::CopyPipeline(int slots, size_t in_bytes, size_t out_bytes) {
    for (int slot = 0; slot < slots; slot++) slots_.emplace_back(in_bytes, out_bytes);
}

bool CopyPipeline::is_pinned(const void* host) {
    cudaPointerAttributes attributes{};
    CUDA_CHECK(cudaPointerGetAttributes(&attributes, host));
    return attributes.type == cudaMemoryTypeHost;
}

void CopyPipeline::expect_pageable_memory() {
    if (usable_cores() > 1 && !copier_) copier_.emplace();  // on one core the driver is as good
}

void CopyPipeline::submit(int index, const Batch& batch, const Kernels& kernels) {
    Slot& slot = slots_.at(index);
    if (slot.busy) throw std::logic_error("a slot got a second batch before its first was waited for");
    slot.batch = batch;
    slot.busy = true;

    slot.upload_start.record(uploads_.get());
    if (!copier_ || is_pinned(batch.in)) {
        CUDA_CHECK(
            cudaMemcpyAsync(slot.in.get(), batch.in, batch.in_bytes, cudaMemcpyHostToDevice, uploads_.get()));
    } else {
        copier_->upload(slot.in.get(), batch.in, Rows::flat(batch.in_bytes));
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
    if (!copier_ || is_pinned(batch.out)) {
        CUDA_CHECK(cudaMemcpyAsync(batch.out, slot.out.get(), batch.out_bytes, cudaMemcpyDeviceToHost,
                                   downloads_.get()));
    } else {
        downloads_.wait();  // for the kernels
        copier_->download(batch.out, slot.out.get(), Rows::flat(batch.out_bytes));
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

#include "common/device/staged_copy.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "common/base/parallel.h"
#include "common/device/launch.h"

namespace lab {
namespace {

constexpr size_t piece_bytes = size_t(2) << 20;  // large enough for the bus, small enough to stay in cache
constexpr int most_lanes = 16;
constexpr size_t least_staged_bytes = size_t(100) << 20;

bool is_worth_staging(Rows rows) { return rows.host_bytes() >= least_staged_bytes && usable_cores() > 1; }

// Pinning and unpinning take longer than a copy, so one copier serves until the process ends.
const StagedCopier& shared_copier() {
    static const StagedCopier* const copier = new StagedCopier;
    return *copier;
}

Rows joined_if_adjacent(Rows rows) {
    return rows.device_pitch == rows.bytes ? Rows::flat(rows.host_bytes()) : rows;
}

// cudaMemcpy2D is slow on short rows and refuses huge ones, so it is only for rows with gaps between them.
void queue_copy(void* to, const void* from, Rows rows, cudaMemcpyKind kind, cudaStream_t stream) {
    if (rows.count == 1) {
        CUDA_CHECK(cudaMemcpyAsync(to, from, rows.bytes, kind, stream));
    } else if (kind == cudaMemcpyHostToDevice) {
        CUDA_CHECK(
            cudaMemcpy2DAsync(to, rows.device_pitch, from, rows.bytes, rows.bytes, rows.count, kind, stream));
    } else {
        CUDA_CHECK(
            cudaMemcpy2DAsync(to, rows.bytes, from, rows.device_pitch, rows.bytes, rows.count, kind, stream));
    }
}

void copy_now(void* to, const void* from, Rows rows, cudaMemcpyKind kind, cudaStream_t stream = nullptr) {
    queue_copy(to, from, joined_if_adjacent(rows), kind, stream);
    CUDA_CHECK(cudaStreamSynchronize(stream));
}

}  // namespace

StagedCopier::StagedCopier()
    : lanes_(std::min(usable_cores(), most_lanes)), stages_(lanes_ * piece_bytes), streams_(lanes_) {}

// A piece is some whole rows, or a part of one long row.
template <class Copy>
void StagedCopier::for_each_piece(Rows rows, const Copy& copy) const {
    if (rows.bytes == 0) return;
    const size_t width = std::min(rows.bytes, piece_bytes), height = piece_bytes / width;
    const size_t across = ceil_div(rows.bytes, width), pieces = across * ceil_div(rows.count, height);
    std::atomic<size_t> next{0};
    parallel_for(std::min(lanes_, pieces), [&](size_t lane) {
        for (size_t piece = next++; piece < pieces; piece = next++) {
            const size_t top = piece / across * height, left = piece % across * width;
            const Rows part{std::min(width, rows.bytes - left), std::min(height, rows.count - top),
                            rows.device_pitch};
            copy(Piece{part, top * rows.bytes + left, top * rows.device_pitch + left},
                 stages_.get() + lane * piece_bytes, streams_[lane].get());
        }
    });
}

void StagedCopier::upload(void* device, const void* host, Rows rows) const {
    for_each_piece(joined_if_adjacent(rows), [&](const Piece& piece, char* stage, cudaStream_t stream) {
        std::memcpy(stage, static_cast<const char*>(host) + piece.host_offset, piece.rows.host_bytes());
        copy_now(static_cast<char*>(device) + piece.device_offset, stage, piece.rows, cudaMemcpyHostToDevice,
                 stream);
    });
}

void StagedCopier::download(void* host, const void* device, Rows rows) const {
    for_each_piece(joined_if_adjacent(rows), [&](const Piece& piece, char* stage, cudaStream_t stream) {
        copy_now(stage, static_cast<const char*>(device) + piece.device_offset, piece.rows,
                 cudaMemcpyDeviceToHost, stream);
        std::memcpy(static_cast<char*>(host) + piece.host_offset, stage, piece.rows.host_bytes());
    });
}

void upload(void* device, const void* host, Rows rows) {
    if (!is_worth_staging(rows)) return copy_now(device, host, rows, cudaMemcpyHostToDevice);
    const StagedCopier& copier = shared_copier();
    CUDA_CHECK(cudaStreamSynchronize(nullptr));
    copier.upload(device, host, rows);
}

void download(void* host, const void* device, Rows rows) {
    if (!is_worth_staging(rows)) return copy_now(host, device, rows, cudaMemcpyDeviceToHost);
    const StagedCopier& copier = shared_copier();
    CUDA_CHECK(cudaStreamSynchronize(nullptr));
    copier.download(host, device, rows);
}

}  // namespace lab

// Copies between pageable host memory and the card. The driver does those on one thread. Here all cores move
// pieces through small pinned buffers, which is several times as fast.
#pragma once

#include <deque>

#include "common/device/streams.h"

namespace lab {

// `count` rows, which lie end to end on the host, and `device_pitch` bytes apart on the card.
struct Rows {
    size_t bytes, count, device_pitch;

    static Rows flat(size_t bytes) { return {bytes, 1, bytes}; }
    size_t host_bytes() const { return bytes * count; }
};

// Each copy returns when it is complete. It does not wait for the work on any stream.
class StagedCopier {
  public:
    StagedCopier();

    void upload(void* device, const void* host, Rows rows) const;
    void download(void* host, const void* device, Rows rows) const;

  private:
    struct Piece {
        Rows rows;
        size_t host_offset, device_offset;
    };

    template <class Copy>
    void for_each_piece(Rows rows, const Copy& copy) const;

    size_t lanes_;  // the threads of a copy, each with a stream and a part of `stages_`
    PinnedBuffer<char> stages_;
    std::deque<Stream> streams_;
};

// In place of cudaMemcpy and cudaMemcpy2D. They stage a copy that is large enough to pay for the pinning.
void upload(void* device, const void* host, Rows rows);
void download(void* host, const void* device, Rows rows);

}  // namespace lab

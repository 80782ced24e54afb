// A program's allocations as the record numbers them: from 1, in their order. 0 is the host's own memory.
#pragma once

#include <map>
#include <vector>

#include "executor/record/record_file.h"
#include "executor/watch/regions.h"

namespace cuda_host::watched {

struct Buffer {
    Region* region;
    Span span;
    size_t loaded = 0, stored = 0;  // bytes, in this launch
    bool changed = false;           // in this trial
};

class Buffers {
  public:
    // If `piece_bytes` is not 0, an allocation is several buffers of that size.
    Buffers(size_t piece_bytes, RecordFile& record) : piece_bytes_(piece_bytes), record_(record) {}

    unsigned count() const { return buffers_.size(); }
    Buffer& operator[](unsigned number) { return buffers_[number - 1]; }

    // That of its first piece. A new one goes into the record.
    unsigned number_of(Region* region) {
        if (!region) return 0;
        const auto [found, is_new] = numbers_.try_emplace(region, buffers_.size() + 1);
        const size_t pieces = is_new ? piece_of(*region, region->start + region->bytes) + 1 : 0;
        for (size_t piece = 0; piece < pieces; ++piece) {
            const size_t start = piece * piece_bytes_;
            const size_t bytes = piece + 1 < pieces ? piece_bytes_ : region->bytes - start;
            buffers_.push_back({region, {region->start + start, bytes}});
            record_.add(text("buffer\t%zu\t%d", bytes, !region->is_device_only()));
        }
        return found->second;
    }

    unsigned piece_of(const Region& region, uintptr_t address) const {
        if (!piece_bytes_ || region.bytes == 0) return 0;
        return std::min(address - region.start, region.bytes - 1) / piece_bytes_;
    }

    unsigned number_at(uintptr_t address) {
        Region* region = region_at(address);
        return region ? number_of(region) + piece_of(*region, address) : 0;
    }

  private:
    const size_t piece_bytes_;
    RecordFile& record_;
    std::vector<Buffer> buffers_;
    std::map<const Region*, unsigned> numbers_;
};

}  // namespace cuda_host::watched

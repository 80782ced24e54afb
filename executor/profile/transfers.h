// The bytes that are copied between the host and the device.
#pragma once

#include <map>
#include <set>
#include <string_view>

#include "executor/watch/plugin.h"

namespace cuda_host::watched {

class Transfers {
  public:
    void count(const Copy& copy) {
        if (!copy.from || is_on_device(copy.from) == is_on_device(copy.to)) return;
        const size_t bytes = copy.row_bytes * copy.rows;
        if (is_on_device(copy.from)) {
            downloaded_ += bytes;
            seen_.emplace(nullptr, digest(copy, copy.to, copy.to_pitch));
            return;
        }
        uploaded_ += bytes;
        // Two arrays that merely start out equal are not the same data.
        const size_t content = digest(copy, copy.from, copy.from_pitch);
        const bool is_again = !seen_.emplace(copy.from, content).second;
        if (!is_again && seen_.count({nullptr, content}) == 0) return;
        Again& again = again_[{here(), !is_again}];
        ++again.copies;
        again.bytes += bytes;
    }

    void write() const {
        using std::to_string;
        write_record({"copied", to_string(uploaded_), to_string(downloaded_)});
        for (const auto& [where, again] : again_) {
            write_record({"uploaded-again", to_string(where.first), to_string(where.second),
                          to_string(again.copies), to_string(again.bytes)});
        }
    }

  private:
    struct Again {
        uint64_t copies = 0, bytes = 0;
    };

    static bool is_on_device(const void* pointer) {
        const Region* region = live_region_at(pointer);
        return region && region->space != Space::pinned;
    }

    static size_t digest(const Copy& copy, const void* on_host, size_t pitch) {
        size_t sum = 0;
        for (size_t row = 0; row < copy.rows; ++row) {
            const std::string_view bytes(static_cast<const char*>(on_host) + row * pitch, copy.row_bytes);
            sum = sum * 31 + std::hash<std::string_view>()(bytes);
        }
        return sum;
    }

    uint64_t uploaded_ = 0, downloaded_ = 0;
    std::set<std::pair<const void*, size_t>> seen_;  // an upload's source, or null for a download; the digest
    std::map<std::pair<Place, bool>, Again> again_;  // and whether the data had come from the device
};

}  // namespace cuda_host::watched

// Each access of a kernel meets those that the launch has made to the same bytes.
#pragma once

#include "executor/check/order.h"

namespace cuda_host::watched {

// `reads` is false for a write and for atomicExch.
void check_access(Region& region, Site& site, uintptr_t address, size_t bytes, bool reads);

// What the running launch has left in a plane for this byte, or 0.
Cell kept_access(Region& region, uintptr_t address, Plane plane);

// A write is announced before it is made, and with no value. So two things wait until it has been made:
// seeing whether a racing write changed anything, and taking back one that went astray.
void undo_write(uintptr_t address, size_t bytes);
constexpr size_t largest_undo = 64;
void settle_last_write();
inline bool is_write_pending = false;

struct TouchedPage {
    Region* region;
    size_t offset;
};
// Those of the running launch. The caller empties it.
inline std::vector<TouchedPage>& touched_pages() { return immortal<std::vector<TouchedPage>>(); }

}  // namespace cuda_host::watched

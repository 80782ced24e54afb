// For PTX a volatile access is as strong as an atomic, so two of them never race. That is right for a flag.
// But programs also call their data volatile, and data needs an order. So a volatile store is taken for a
// flag, unless it is seen to be data.
#pragma once

#include "executor/check/race_reports.h"

namespace cuda_host::watched {

enum class Clash {
    none,
    race,
    two_writes,       // a warning if they store the same value
    race_if_changed,  // nothing if the later access leaves the value as it is
};

inline bool is_volatile(const Site& site) { return site.access == Access::poll || site.is_volatile_store; }
inline bool is_strong(const Site& site) { return site.access == Access::atomic || is_volatile(site); }

// For a volatile store and another strong access, in either order.
Clash volatile_clash(const Race& race);

// For a volatile store and a later volatile read: whether the reader has waited for another signal, which the
// writer gave after the store. Then that was the flag, and this is data that lacks its fence.
bool is_unfenced_data(const Race& race);

}  // namespace cuda_host::watched

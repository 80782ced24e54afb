#include "executor/check/signals.h"

namespace cuda_host::watched {

void check_signal(const Touch& touch) {
    // A store after a fence is a flag, or opens a lock. Any other volatile store is a plain write.
    const bool is_flag = touch.site.access == Access::write && has_fenced();
    Site& site = is_flag ? site_at(touch.site.instruction, Access::atomic) : touch.site;
    const Atomic how = is_flag ? Atomic::exchange : touch.signal.value_or(Atomic::update);
    const bool is_atomic = site.access == Access::atomic;
    const bool reads = site.access == Access::poll || (is_atomic && how != Atomic::exchange);

    if (how == Atomic::compare) excuse_guess(touch.region, touch.address);
    // What comes before the last change of this place comes before this access too.
    acquire(touch.address);
    if (is_atomic) times.last_atomic = times.now;
    if (how != Atomic::update) last_swapped[running_thread()] = touch.address;
    check_access(touch.region, site, touch.address, touch.bytes, reads);
    if (is_atomic) release(touch.address);
}

}  // namespace cuda_host::watched

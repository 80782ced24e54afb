// What a kernel's thread does, from its start to its end.
#pragma once

#include "executor/check/addresses.h"
#include "executor/check/races.h"
#include "executor/watch/watcher.h"

namespace cuda_host::watched {

// Returns the region, if the address is a good one in watched memory.
inline Region* kernel_access(const void* instruction, uintptr_t address, size_t bytes, Access access,
                             bool reads) {
    Site& site = site_at(instruction, access);
    if (changes(access)) settle_last_write();
    if ((!site.span.holds(address, bytes) && !find_span(site, address, bytes)) || !site.region)
        return nullptr;
    if (checks_accesses) check_access(*site.region, site, address, bytes, reads);
    if (has_watchers) {
        for (Watcher* watcher : watchers()) watcher->accessed(site, *site.region, address, bytes);
    }
    return site.region;
}

// An atomic or a volatile access, which may be a thread's way to wait for another.
void signalling_access(const void* instruction, uintptr_t address, size_t bytes, Access access, Atomic how);

// Gives other threads their turns while the running one waits for this place to change.
void count_poll(uintptr_t address, size_t bytes);

// A wait by plain reads is a race, but the other thread must run for that to show.
[[gnu::always_inline]] inline void notice_spinning(uintptr_t address, size_t bytes) {
    static uintptr_t last_read, repeats;
    if (std::exchange(last_read, address) == address && ++repeats % 64 == 0 && !has_watchers)
        count_poll(address, bytes);
}

// A plain store after a fence, to a place that the thread has swapped, opens a lock.
bool is_unlocking(uintptr_t address);

// The running thread's own stack, and the executor's variables, such as threadIdx.
inline Span thread_locals;
[[gnu::always_inline]] inline bool is_private(uintptr_t address) {
    const auto frame = uintptr_t(__builtin_frame_address(0));
    return address - frame < stack_top - frame || thread_locals.holds(address);
}

void begin_threads();

}  // namespace cuda_host::watched

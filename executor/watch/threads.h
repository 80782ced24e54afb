// What a kernel's thread does, from its start to its end.
#pragma once

#include "executor/watch/launches.h"

namespace cuda_host::watched {

inline void kernel_access(const void* instruction, uintptr_t address, size_t bytes, Access access,
                          std::optional<Atomic> signal = std::nullopt) {
    Site& site = site_at(instruction, access);
    if (!site.span.holds(address, bytes) && !find_span(site, address, bytes)) return;
    if (site.region) tell_plugins<&Plugin::accessed>(Touch{site, *site.region, address, bytes, signal});
}

// An atomic or a volatile access, which may be a thread's way to wait for another.
void signalling_access(const void* instruction, uintptr_t address, size_t bytes, Access access, Atomic how);

void count_plain_read(const void* instruction, uintptr_t address, size_t bytes);

// A wait by plain reads is a race, but the other thread must run for that to show.
[[gnu::always_inline]] inline void notice_spinning(const void* instruction, uintptr_t address, size_t bytes) {
    static uintptr_t last_read, repeats;
    if (std::exchange(last_read, address) == address && ++repeats % 64 == 0)
        count_plain_read(instruction, address, bytes);
}

// The running thread's own stack, and the executor's variables, such as threadIdx.
inline Span thread_locals;
[[gnu::always_inline]] inline bool is_private(uintptr_t address) {
    const auto frame = uintptr_t(__builtin_frame_address(0));
    return address - frame < stack_top - frame || thread_locals.holds(address);
}

void begin_threads();

}  // namespace cuda_host::watched

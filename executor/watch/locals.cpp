// The hooks for a thread's own variables: those of cuda_host/locals.h, and of
// -fsanitize=signed-integer-overflow.
#include <cuda_host/locals.h>

#include "executor/watch/launches.h"

namespace cuda_host::watched {

bool wants_names() { return stack_top && std::exchange(lacks_names, false); }

void add_array_name(const volatile void* start, size_t element_bytes, const char* name) {
    array_names().push_back({uintptr_t(start), element_bytes, name});
}

void add_typed_name(Role role, const volatile void* start, Describe describe, const char* name) {
    if (stack_top) tell_plugins<&Plugin::named>(role, uintptr_t(start), describe, name);
}

// A __host__ __device__ function has these checks on the host too, where they do not count.
void overrun_local(const char* name, long long index, size_t count, unsigned dimension) {
    if (stack_top) tell_plugins<&Plugin::overran_local>(LocalIndex{name, index, count, dimension});
}

void use_unset(const char* name, bool is_never_assigned) {
    if (!stack_top) return;
    const Site& site = site_at(__builtin_return_address(0), Access::read);
    tell_plugins<&Plugin::used_unset>(site, name, is_never_assigned);
}

}  // namespace cuda_host::watched

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void __ubsan_handle_add_overflow() {
    using namespace cuda_host::watched;
    if (stack_top) tell_plugins<&Plugin::overflowed>(site_at(__builtin_return_address(0), Access::read));
}
[[gnu::alias("__ubsan_handle_add_overflow")]] void __ubsan_handle_sub_overflow();
[[gnu::alias("__ubsan_handle_add_overflow")]] void __ubsan_handle_mul_overflow();
[[gnu::alias("__ubsan_handle_add_overflow")]] void __ubsan_handle_negate_overflow();
}
// NOLINTEND(bugprone-reserved-identifier)

// The hooks of a program that is built without --check. Only a source that says `volatile` is compiled with
// -fsanitize=thread, and only the hooks of its volatile accesses have work to do.
#include <csignal>
#include <ctime>
#include <memory>

#include <cuda_host/atomics.h>

#include "executor/mimic/differences.h"
#include "executor/mimic/patience.h"
#include "executor/runtime/ways.h"

namespace cuda_host {
namespace {

// A wait of this many looks is not for a thread of the same block.
constexpr uint64_t repeats_a_nap = 1 << 10, repeats_of_a_long_wait = 1 << 14;

Waits& waits() {
    static __thread Waits* own;
    if (!own) {
        thread_local const std::unique_ptr<Waits> storage = std::make_unique<Waits>();
        own = storage.get();
    }
    return *own;
}

void look_at(const void* instruction, const volatile void* address, size_t bytes, bool is_swap) {
    const unsigned thread = thread_number();
    const GiveWay to_whom = waits().after(thread, {instruction, uintptr_t(address), bytes}, is_swap);
    if (to_whom == GiveWay::to_nobody) return;
    const uint64_t repeats = waits().of_thread[thread].repeats();
    if (repeats >= repeats_of_a_long_wait && repeats % repeats_a_nap == 0) wait_for_other_blocks();
    give_way(to_whom);
}

void before_volatile_read(const void* instruction, const void* address, size_t bytes) {
    if (!runs_kernel) return;
    look_at(instruction, address, bytes, false);
    take_turn(wish_at(Wish::read_volatile));
}

void before_volatile_write() {
    if (!runs_kernel) return;
    take_turn(wish_at(Wish::write_volatile));
    waits().note_write(thread_number());
}

struct sigaction earlier_action;

// On the host, the instruction faults again, and meets what it would have met without this.
void on_arithmetic_fault(int, siginfo_t* details, void* context) {
    if (finish_division(context)) return;
    sigaction(SIGFPE, &earlier_action, nullptr);
    if (details->si_code <= 0) raise(SIGFPE);  // it was sent
}

[[gnu::constructor(101)]] void catch_divisions() {
    struct sigaction action {};
    action.sa_sigaction = on_arithmetic_fault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGFPE, &action, &earlier_action);
}

}  // namespace

void before_atomic(const volatile void* address, size_t bytes, Atomic how) {
    if (runs_kernel) look_at(__builtin_return_address(0), address, bytes, how != Atomic::update);
}

}  // namespace cuda_host

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define ACCESSES(how, bytes)                                                    \
    void __tsan_##how##read##bytes(void*) {}                                    \
    void __tsan_##how##write##bytes(void*) {}                                   \
    void __tsan_##how##volatile_read##bytes(void* p) {                          \
        cuda_host::before_volatile_read(__builtin_return_address(0), p, bytes); \
    }                                                                           \
    void __tsan_##how##volatile_write##bytes(void*) { cuda_host::before_volatile_write(); }

#define UPDATE(bits, name, builtin)                                                             \
    uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* p, uint##bits##_t value, int) { \
        return builtin(p, value, __ATOMIC_SEQ_CST);                                             \
    }

#define ATOMICS(bits, T)                                                                                   \
    T __tsan_atomic##bits##_load(T* p, int) { return __atomic_load_n(p, __ATOMIC_SEQ_CST); }               \
    void __tsan_atomic##bits##_store(T* p, T value, int) { __atomic_store_n(p, value, __ATOMIC_SEQ_CST); } \
    int __tsan_atomic##bits##_compare_exchange_strong(T* p, T* expected, T value, int, int) {              \
        return __atomic_compare_exchange_n(p, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    }                                                                                                      \
    int __tsan_atomic##bits##_compare_exchange_weak(T* p, T* expected, T value, int, int) {                \
        return __tsan_atomic##bits##_compare_exchange_strong(p, expected, value, 0, 0);                    \
    }                                                                                                      \
    T __tsan_atomic##bits##_compare_exchange_val(T* p, T expected, T value, int, int) {                    \
        return __sync_val_compare_and_swap(p, expected, value);                                            \
    }                                                                                                      \
    UPDATE(bits, exchange, __atomic_exchange_n)                                                            \
    UPDATE(bits, fetch_add, __atomic_fetch_add)                                                            \
    UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                                            \
    UPDATE(bits, fetch_and, __atomic_fetch_and)                                                            \
    UPDATE(bits, fetch_or, __atomic_fetch_or)                                                              \
    UPDATE(bits, fetch_xor, __atomic_fetch_xor)

extern "C" {

clock_t cuda_host_clock() { return cuda_host::runs_kernel ? clock64() : clock(); }

ACCESSES(, 1);
ACCESSES(, 2);
ACCESSES(, 4);
ACCESSES(, 8);
ACCESSES(, 16);
ACCESSES(unaligned_, 2);
ACCESSES(unaligned_, 4);
ACCESSES(unaligned_, 8);
ACCESSES(unaligned_, 16);
ATOMICS(8, uint8_t);
ATOMICS(16, uint16_t);
ATOMICS(32, uint32_t);
ATOMICS(64, uint64_t);

void __tsan_read_range(void*, size_t) {}
void __tsan_write_range(void*, size_t) {}
void __tsan_vptr_read(void*) {}
void __tsan_vptr_update(void*, void*) {}
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_ignore_thread_begin() {}
void __tsan_ignore_thread_end() {}
void* __tsan_memcpy(void* to, const void* from, size_t bytes) { return memcpy(to, from, bytes); }
void* __tsan_memmove(void* to, const void* from, size_t bytes) { return memmove(to, from, bytes); }
void* __tsan_memset(void* to, int byte, size_t bytes) { return memset(to, byte, bytes); }
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

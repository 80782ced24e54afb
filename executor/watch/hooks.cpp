// What the compiler calls under -fsanitize=thread and -fsanitize=alignment, and the library functions that
// compile/watched-symbols.txt sends here.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <new>
#include <ostream>

#include "executor/check/usual.h"
#include "executor/watch/threads.h"

using namespace cuda_host;
using namespace cuda_host::watched;

namespace {

[[gnu::noinline]] void on_access(const void* instruction, const volatile void* pointer, size_t bytes,
                                 Access access) {
    const auto address = uintptr_t(pointer);
    if (stack_top) {
        if (!is_private(address)) kernel_access(instruction, address, bytes, access);
    } else if (may_be_watched(address) && !is_plainly_fine(address, bytes, access)) {
        const Lock lock(watch_mutex);
        tell_plugins<&Plugin::host_accessed>(instruction, address, bytes, access);
    }
}

template <size_t Size, Access Kind>
[[gnu::always_inline]] inline void on_plain(const void* instruction, const void* pointer) {
    const auto address = uintptr_t(pointer);
    if (!stack_top) {
        ++host_accesses;
        if (may_be_watched(address)) on_access(instruction, pointer, Size, Kind);
        return;
    }
    if (Kind == Access::read) notice_spinning(instruction, address, Size);
    const bool is_done = thread_locals.holds(address) || record_usual<Size, Kind>(instruction, address);
    if (!is_done) on_access(instruction, pointer, Size, Kind);
}

void on_range(const void* instruction, const void* pointer, size_t bytes, Access access) {
    if (!stack_top) ++host_accesses;
    if (bytes > 0) on_access(instruction, pointer, bytes, access);
}

void on_struct(const void* instruction, const void* pointer, size_t bytes, Access access) {
    if (stack_top && !is_private(uintptr_t(pointer))) site_at(instruction, access).is_struct = true;
    on_range(instruction, pointer, bytes, access);
}

void on_signal(const void* instruction, const volatile void* pointer, size_t bytes, Access access,
               Atomic how = Atomic::update) {
    const auto address = uintptr_t(pointer);
    if (stack_top) return signalling_access(instruction, address, bytes, access, how);
    if (how == Atomic::compare && may_be_watched(address)) {
        const Lock lock(watch_mutex);
        tell_plugins<&Plugin::host_compares>(address);
    }
    on_access(instruction, pointer, bytes, access);
}

// Whether an atomic load asks if a static variable has its first value yet. On Arm, that takes 8 bytes.
bool is_guard(const void* pointer, size_t bytes) {
    return bytes == 1 || (bytes == 8 && stack_top && !region_at(uintptr_t(pointer)));
}

// In a kernel, malloc and new give device memory.
void* allocate_in_kernel(size_t bytes) { return watched_heap.take(std::max<size_t>(bytes, 1), Kind::device); }

// Whether the pointer was CUDA's, and so must not reach the C library.
bool frees_cuda_memory(const void* instruction, void* pointer) {
    if (!arena.holds(uintptr_t(pointer))) return false;
    const Lock lock(watch_mutex);
    Region* region = region_at(uintptr_t(pointer));
    if (region && stack_top && !region->freed) {
        watched_heap.give_back(reinterpret_cast<char*>(region->start), region->bytes);
        for (Site* site : running().sites) {
            if (site->region == region) site->span.bytes = 0;
        }
    } else if (region) {
        tell_plugins<&Plugin::given_to_free>(instruction, *region);
    }
    return true;
}

struct TypeMismatch {
    const char* file;
    unsigned line, column;
    const void* type;
    unsigned char log_alignment, kind;
};

}  // namespace

#define CALLER __builtin_return_address(0)

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define ACCESSES(bytes)                                                                      \
    void __tsan_read##bytes(void* p) { on_plain<bytes, Access::read>(CALLER, p); }           \
    void __tsan_write##bytes(void* p) { on_plain<bytes, Access::write>(CALLER, p); }         \
    void __tsan_volatile_read##bytes(void* p) { on_signal(CALLER, p, bytes, Access::poll); } \
    void __tsan_volatile_write##bytes(void* p) { on_signal(CALLER, p, bytes, Access::write); }

#define UNALIGNED(bytes)                                                                              \
    void __tsan_unaligned_read##bytes(void* p) { on_range(CALLER, p, bytes, Access::read); }          \
    void __tsan_unaligned_write##bytes(void* p) { on_range(CALLER, p, bytes, Access::write); }        \
    void __tsan_unaligned_volatile_read##bytes(void* p) { on_range(CALLER, p, bytes, Access::read); } \
    void __tsan_unaligned_volatile_write##bytes(void* p) { on_range(CALLER, p, bytes, Access::write); }

#define UPDATE(bits, name, builtin, how)                                                        \
    uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* p, uint##bits##_t value, int) { \
        on_signal(CALLER, p, bits / 8, Access::atomic, Atomic::how);                            \
        return builtin(p, value, __ATOMIC_SEQ_CST);                                             \
    }

#define ATOMICS(bits, T)                                                                                   \
    T __tsan_atomic##bits##_load(T* p, int) {                                                              \
        if (!is_guard(p, sizeof(T))) on_signal(CALLER, p, sizeof(T), Access::poll);                        \
        return __atomic_load_n(p, __ATOMIC_SEQ_CST);                                                       \
    }                                                                                                      \
    void __tsan_atomic##bits##_store(T* p, T value, int) {                                                 \
        on_signal(CALLER, p, sizeof(T), Access::atomic, Atomic::exchange);                                 \
        __atomic_store_n(p, value, __ATOMIC_SEQ_CST);                                                      \
    }                                                                                                      \
    int __tsan_atomic##bits##_compare_exchange_strong(T* p, T* expected, T value, int, int) {              \
        on_signal(CALLER, p, sizeof(T), Access::atomic, Atomic::compare);                                  \
        return __atomic_compare_exchange_n(p, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    }                                                                                                      \
    int __tsan_atomic##bits##_compare_exchange_weak(T* p, T* expected, T value, int, int) {                \
        return __tsan_atomic##bits##_compare_exchange_strong(p, expected, value, 0, 0);                    \
    }                                                                                                      \
    T __tsan_atomic##bits##_compare_exchange_val(T* p, T expected, T value, int, int) {                    \
        __tsan_atomic##bits##_compare_exchange_strong(p, &expected, value, 0, 0);                          \
        return expected;                                                                                   \
    }                                                                                                      \
    UPDATE(bits, exchange, __atomic_exchange_n, exchange)                                                  \
    UPDATE(bits, fetch_add, __atomic_fetch_add, update)                                                    \
    UPDATE(bits, fetch_sub, __atomic_fetch_sub, update)                                                    \
    UPDATE(bits, fetch_and, __atomic_fetch_and, update)                                                    \
    UPDATE(bits, fetch_or, __atomic_fetch_or, update)                                                      \
    UPDATE(bits, fetch_xor, __atomic_fetch_xor, update)

// The functions of <math.h> that answer through a pointer.
#define MATHS(f, T)                                             \
    void cuda_watched_sincos##f(T x, T* sine, T* cosine) {      \
        on_range(CALLER, sine, sizeof(T), Access::write);       \
        *sine = std::sin(x);                                    \
        on_range(CALLER, cosine, sizeof(T), Access::write);     \
        *cosine = std::cos(x);                                  \
    }                                                           \
    T cuda_watched_modf##f(T x, T* whole) {                     \
        on_range(CALLER, whole, sizeof(T), Access::write);      \
        return std::modf(x, whole);                             \
    }                                                           \
    T cuda_watched_frexp##f(T x, int* exponent) {               \
        on_range(CALLER, exponent, sizeof(int), Access::write); \
        return std::frexp(x, exponent);                         \
    }

// Weak, since a program may have an operator new of its own, which is renamed to the same.
#define NEW_AND_DELETE(name, brackets)                                               \
    [[gnu::weak]] void* cuda_watched_new##name(size_t bytes) {                       \
        return stack_top ? allocate_in_kernel(bytes) : operator new brackets(bytes); \
    }                                                                                \
    [[gnu::weak]] void cuda_watched_delete##name(void* p) {                          \
        if (!frees_cuda_memory(CALLER, p)) operator delete brackets(p);              \
    }                                                                                \
    [[gnu::weak]] void cuda_watched_sized_delete##name(void* p, size_t) { cuda_watched_delete##name(p); }

extern "C" {

ACCESSES(1);
ACCESSES(2);
ACCESSES(4);
ACCESSES(8);
ACCESSES(16);
UNALIGNED(2);
UNALIGNED(4);
UNALIGNED(8);
UNALIGNED(16);
ATOMICS(8, uint8_t);
ATOMICS(16, uint16_t);
ATOMICS(32, uint32_t);
ATOMICS(64, uint64_t);
MATHS(, double);
MATHS(f, float);
NEW_AND_DELETE(, );
NEW_AND_DELETE(_array, []);

void __tsan_read_range(void* p, size_t bytes) { on_struct(CALLER, p, bytes, Access::read); }
void __tsan_write_range(void* p, size_t bytes) { on_struct(CALLER, p, bytes, Access::write); }
// Clang has this hook in place of one for the entry that is then read.
void __tsan_vptr_read(const uintptr_t* p) {
    on_range(CALLER, p, sizeof p, Access::read);
    if (stack_top) tell_plugins<&Plugin::read_constant>(site_at(CALLER, Access::read), *p);
}
void __tsan_vptr_update(void* p, void* table) {
    on_range(CALLER, p, sizeof p, Access::write);
    if (!stack_top && !may_be_watched(uintptr_t(p))) return;
    const Lock lock(watch_mutex);
    tell_plugins<&Plugin::object_built>(uintptr_t(p), uintptr_t(table));
}
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_ignore_thread_begin() {}
void __tsan_ignore_thread_end() {}

void __ubsan_handle_type_mismatch_v1(const TypeMismatch* what, uintptr_t address) {
    if (stack_top) tell_plugins<&Plugin::misaligned>(CALLER, address, size_t(1) << what->log_alignment);
}

void* __tsan_memmove(void* to, const void* from, size_t bytes) {
    on_range(CALLER, from, bytes, Access::read);
    on_range(CALLER, to, bytes, Access::write);
    return memmove(to, from, bytes);
}
[[gnu::alias("__tsan_memmove")]] void* __tsan_memcpy(void* to, const void* from, size_t bytes);
void* __tsan_memset(void* to, int byte, size_t bytes) {
    on_range(CALLER, to, bytes, Access::write);
    return memset(to, byte, bytes);
}

int cuda_watched_memcmp(const void* one, const void* other, size_t bytes) {
    for (const void* side : {one, other}) on_range(CALLER, side, bytes, Access::read);
    return memcmp(one, other, bytes);
}
size_t cuda_watched_fwrite(const void* from, size_t size, size_t count, FILE* file) {
    on_range(CALLER, from, size * count, Access::read);
    return fwrite(from, size, count, file);
}
std::ostream* cuda_watched_ostream_write(std::ostream* stream, const char* from, std::streamsize count) {
    on_range(CALLER, from, count, Access::read);
    return &stream->write(from, count);
}

void* cuda_watched_malloc(size_t bytes) { return stack_top ? allocate_in_kernel(bytes) : malloc(bytes); }
void cuda_watched_free(void* p) {
    if (!frees_cuda_memory(CALLER, p)) free(p);
}
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

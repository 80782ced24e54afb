// Atomics, fences, and the loads and stores that carry a hint for a GPU's caches.
#pragma once

#include <type_traits>

#include "watched.h"

struct __half;   // NOLINT(bugprone-reserved-identifier)
struct __half2;  // NOLINT(bugprone-reserved-identifier)

namespace cuda_host {

// Only the pointer decides T, so that atomicAdd(a_float_pointer, 1) converts the 1.
template <class T>
using Operand = typename std::remove_cv<T>::type;

// Each atomic is there only for the types that CUDA has it for. IfAmong is T, or else no type at all.
template <class T, class... Types>
struct Among : std::false_type {};
template <class T, class First, class... Rest>
struct Among<T, First, Rest...>
    : std::conditional_t<std::is_same<T, First>::value, std::true_type, Among<T, Rest...>> {};
template <class T, class... Types>
using IfAmong = std::enable_if_t<Among<T, Types...>::value, T>;

template <class T, class Change>
CUDA_HOST_UNWATCHED T apply(T* address, Change change) {
#ifdef CUDA_HOST_WATCHED  // one thread runs at a time, and clang would report the host's atomics as well
    const Operand<T> old = *address;
    *address = change(old);
#else
    T old, changed;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do {
        changed = change(old);
    } while (!__atomic_compare_exchange(address, &old, &changed, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
#endif
    return old;
}

// It lets a thread wait in a loop of atomics. Only nvcc-cpu's runtime has it.
void before_atomic(const volatile void* address, size_t bytes, Atomic how);
void fence(bool only_for_block);

template <class T, class Change>
T update(T* address, Change change, Atomic how, Reach reach) {
    (void)how, (void)reach;
#if defined(CUDA_HOST_WATCHED)
    watched::announce_atomic(address, sizeof(T), how, reach);
#elif defined(CUDA_HOST_MIMIC)
    before_atomic(address, sizeof(T), how);
#endif
    return apply(address, change);
}

}  // namespace cuda_host

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define CUDA_HOST_SCOPED(name, reach, how, result, ...)                                             \
    template <class T>                                                                              \
    cuda_host::IfAmong<T, __VA_ARGS__> name(T* address, cuda_host::Operand<T> value) {              \
        const auto change = [=](T old) -> T { return result; };                                     \
        return cuda_host::update(address, change, cuda_host::Atomic::how, cuda_host::Reach::reach); \
    }
#define CUDA_HOST_ATOMIC(name, how, result, ...)                    \
    CUDA_HOST_SCOPED(name, device, how, result, __VA_ARGS__)        \
    CUDA_HOST_SCOPED(name##_block, block, how, result, __VA_ARGS__) \
    CUDA_HOST_SCOPED(name##_system, system, how, result, __VA_ARGS__)
#define CUDA_HOST_INTEGERS int, unsigned, unsigned long long

CUDA_HOST_ATOMIC(atomicAdd, update, old + value, CUDA_HOST_INTEGERS, float, double, __half, __half2)
CUDA_HOST_ATOMIC(atomicSub, update, old - value, int, unsigned)
CUDA_HOST_ATOMIC(atomicExch, exchange, ((void)old, value), CUDA_HOST_INTEGERS, float)
CUDA_HOST_ATOMIC(atomicMin, update, (value < old ? value : old), CUDA_HOST_INTEGERS, long long)
CUDA_HOST_ATOMIC(atomicMax, update, (value > old ? value : old), CUDA_HOST_INTEGERS, long long)
CUDA_HOST_ATOMIC(atomicAnd, update, (old & value), CUDA_HOST_INTEGERS, long long)
CUDA_HOST_ATOMIC(atomicOr, update, old | value, CUDA_HOST_INTEGERS, long long)
CUDA_HOST_ATOMIC(atomicXor, update, old ^ value, CUDA_HOST_INTEGERS, long long)
CUDA_HOST_ATOMIC(atomicInc, update, (old >= value ? 0 : old + 1), unsigned)
CUDA_HOST_ATOMIC(atomicDec, update, (old == 0 || old > value ? value : old - 1), unsigned)
#undef CUDA_HOST_ATOMIC
#undef CUDA_HOST_SCOPED

#define CUDA_HOST_COMPARE(name, reach)                                                                  \
    template <class T>                                                                                  \
    cuda_host::IfAmong<T, CUDA_HOST_INTEGERS, unsigned short> name(                                     \
        T* address, cuda_host::Operand<T> expected, cuda_host::Operand<T> value) {                      \
        const auto change = [=](T old) { return old == expected ? value : old; };                       \
        return cuda_host::update(address, change, cuda_host::Atomic::compare, cuda_host::Reach::reach); \
    }
CUDA_HOST_COMPARE(atomicCAS, device)
CUDA_HOST_COMPARE(atomicCAS_block, block)
CUDA_HOST_COMPARE(atomicCAS_system, system)
#undef CUDA_HOST_COMPARE
#undef CUDA_HOST_INTEGERS

inline void __threadfence() { cuda_host::via::fence(false); }
inline void __threadfence_system() { cuda_host::via::fence(false); }
inline void __threadfence_block() { cuda_host::via::fence(true); }

#define CUDA_HOST_LOAD(name)   \
    template <class T>         \
    T name(const T* address) { \
        return *address;       \
    }
#define CUDA_HOST_STORE(name)                            \
    template <class T>                                   \
    void name(T* address, cuda_host::Operand<T> value) { \
        *address = value;                                \
    }
CUDA_HOST_LOAD(__ldg)
CUDA_HOST_LOAD(__ldca)
CUDA_HOST_LOAD(__ldcg)
CUDA_HOST_LOAD(__ldcs)
CUDA_HOST_LOAD(__ldcv)
CUDA_HOST_LOAD(__ldlu)
CUDA_HOST_STORE(__stcg)
CUDA_HOST_STORE(__stcs)
CUDA_HOST_STORE(__stwb)
CUDA_HOST_STORE(__stwt)
#undef CUDA_HOST_LOAD
#undef CUDA_HOST_STORE
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

// Atomics, fences, and the loads and stores that carry a hint for a GPU's caches.
#pragma once

#include <type_traits>

namespace cuda_host {

// Only the pointer decides T, so that atomicAdd(a_float_pointer, 1) converts the 1.
template <class T>
using Operand = typename std::remove_cv<T>::type;

template <class T, class Change>
T update(T* address, Change change) {
    T old, changed;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do {
        changed = change(old);
    } while (!__atomic_compare_exchange(address, &old, &changed, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    return old;
}

}  // namespace cuda_host

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define CUDA_HOST_ATOMIC(name, result)                                         \
    template <class T>                                                         \
    T name(T* address, cuda_host::Operand<T> value) {                          \
        return cuda_host::update(address, [=](T old) -> T { return result; }); \
    }                                                                          \
    template <class T>                                                         \
    T name##_block(T* address, cuda_host::Operand<T> value) {                  \
        return name(address, value);                                           \
    }                                                                          \
    template <class T>                                                         \
    T name##_system(T* address, cuda_host::Operand<T> value) {                 \
        return name(address, value);                                           \
    }

CUDA_HOST_ATOMIC(atomicAdd, old + value)
CUDA_HOST_ATOMIC(atomicSub, old - value)
CUDA_HOST_ATOMIC(atomicExch, ((void)old, value))
CUDA_HOST_ATOMIC(atomicMin, (value < old ? value : old))
CUDA_HOST_ATOMIC(atomicMax, (value > old ? value : old))
CUDA_HOST_ATOMIC(atomicAnd, (old & value))
CUDA_HOST_ATOMIC(atomicOr, old | value)
CUDA_HOST_ATOMIC(atomicXor, old ^ value)
CUDA_HOST_ATOMIC(atomicInc, (old >= value ? 0 : old + 1))
CUDA_HOST_ATOMIC(atomicDec, (old == 0 || old > value ? value : old - 1))
#undef CUDA_HOST_ATOMIC

template <class T>
T atomicCAS(T* address, cuda_host::Operand<T> expected, cuda_host::Operand<T> value) {
    __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    return expected;
}

namespace cuda_host {
void fence();
}
inline void __threadfence() { cuda_host::fence(); }
inline void __threadfence_system() { cuda_host::fence(); }
inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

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

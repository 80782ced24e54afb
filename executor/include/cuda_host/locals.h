// What compile/locals.awk calls in a watched build. It knows no types, so each of these takes any.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <type_traits>

#define CUDA_HOST_INLINE __attribute__((always_inline)) inline

namespace cuda_host {
namespace watched {

// ---- For compile/once.awk

template <class T>
CUDA_HOST_INLINE constexpr std::enable_if_t<std::is_scalar<T>::value, T> once(T value) {
    return value;
}
template <class T>
CUDA_HOST_INLINE constexpr std::enable_if_t<!std::is_scalar<std::decay_t<T>>::value, T&&> once(T&& object) {
    return static_cast<T&&>(object);
}

// ---- Indices of local arrays

void overrun_local(const char* name, long long index, size_t count, unsigned dimension);

template <class Array, unsigned Dimension, class Index>
CUDA_HOST_INLINE constexpr Index within(const char* name, Index index) {
    constexpr size_t count = std::extent<Array, Dimension>::value;
    if (count > 0 && size_t(index) >= count) overrun_local(name, index, count, Dimension);
    return index;
}

// ---- Variables with no value. Their bytes are all this one, which as a float is nearly 0.

constexpr int unset_byte = 0x8b;

void use_unset(const char* name, bool is_never_assigned);

template <class T>
CUDA_HOST_INLINE void leave_unset(T& variable) {
    if (std::is_trivially_default_constructible<T>::value && !std::is_pointer<T>::value)
        __builtin_memset((void*)__builtin_addressof(variable), unset_byte, sizeof variable);
}

template <class T>
using IsNumber = std::integral_constant<bool, std::is_arithmetic<T>::value && sizeof(T) <= 8>;

// A small number may well have those bytes, so it counts only if nothing above can have assigned it.
template <class T>
CUDA_HOST_INLINE std::enable_if_t<IsNumber<T>::value, T&> updated(T& variable, const char* name,
                                                                  bool is_first_use) {
    const std::remove_cv_t<T> value = variable;
    std::remove_cv_t<T> unset;
    __builtin_memset(&unset, unset_byte, sizeof unset);
    if (value == unset && (is_first_use || sizeof(T) >= 4)) {
        use_unset(name, is_first_use);
        variable = T();
    }
    return variable;
}
template <class T>
CUDA_HOST_INLINE std::enable_if_t<!IsNumber<T>::value, T&> updated(T& variable, const char*, bool) {
    return variable;
}

CUDA_HOST_INLINE int unset_counter(const char* name) {
    use_unset(name, true);
    return 0;
}

}  // namespace watched
}  // namespace cuda_host

// What a launch becomes. `rewrite` turns  k<<<grid, block>>>(x)  into  kernel(find, call)(grid, block)(x),
// with two lambdas that both name k: `call` calls it, and `find` yields its address where C++ can tell
// which function is meant. That way templates and overloads are resolved by the compiler, as in CUDA.
#pragma once

#include <type_traits>

#include "../driver_types.h"
#include "threads.h"

namespace cuda_host {

struct Shape {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
};

// The threads of the current warp that have not started yet.
struct Unstarted {
    const uint3* next;
    const uint3* end;
};
extern __thread Unstarted unstarted;

// Runs the grid, or records why not. `kernel` is null where the address is unknown.
void launch(const Shape& shape, const void* kernel, void (*start_threads)(const void*), const void* closure);

// A template, so that a small kernel is inlined into the loop.
template <class Thread>
void start_threads(const void* closure) {
    const Thread thread = *static_cast<const Thread*>(closure);
    while (unstarted.next != unstarted.end) {
        threadIdx = *unstarted.next++;
        thread();
    }
}

struct AnyFunction {
    template <class Function>
    Function* operator()(Function* function) const {
        return function;
    }
};

template <class... Parameters>
struct FunctionTaking {
    using Pointer = void (*)(Parameters...);
    Pointer operator()(Pointer function) const { return function; }
};

template <class Pick, class Find>
auto address(const Find& find, int) -> decltype(find(Pick())) {
    return find(Pick());
}
template <class Pick, class Find>
const void* address(const Find&, long) {
    return nullptr;
}

// Host memory is within a kernel's reach here, so nvcc-cpu points out where a GPU would fail.
void warn_if_host_memory(const volatile void* argument);
template <class T>
auto check_argument(const T& argument, int) ->
    typename std::enable_if<std::is_pointer<T>::value, decltype(warn_if_host_memory(argument))>::type {
    warn_if_host_memory(argument);
}
template <class T>
void check_argument(const T&, long) {}

template <class Call, class... Arguments>
void run(const Shape& shape, const void* kernel, const Call& call, const Arguments&... arguments) {
#ifdef CUDA_HOST_CHECK_POINTERS
    const int each[] = {0, (check_argument(arguments, 0), 0)...};
    (void)each;
#endif
    const auto thread = [&] { call(arguments...); };
    launch(shape, kernel, start_threads<decltype(thread)>, &thread);
}

// A template or an overload set: the arguments choose the function.
template <class Find, class Call, class Address>
struct Launch {
    Find find;
    Call call;
    Shape shape;

    template <class... Arguments>
    void operator()(Arguments... arguments) const {
        run(shape, (const void*)address<FunctionTaking<Arguments...>>(find, 0), call, arguments...);
    }
};

// One function: the arguments are converted once, so NULL and {1, 2} can be passed.
template <class Find, class Call, class... Parameters>
struct Launch<Find, Call, void (*)(Parameters...)> {
    Find find;
    Call call;
    Shape shape;

    void operator()(Parameters... arguments) const {
        run(shape, (const void*)find(AnyFunction()), call, arguments...);
    }

    // Default arguments fill in the rest.
    template <class... Fewer,
              class = typename std::enable_if<(sizeof...(Fewer) < sizeof...(Parameters))>::type>
    void operator()(Fewer... arguments) const {
        run(shape, (const void*)find(AnyFunction()), call, arguments...);
    }
};

template <class Find, class Call>
struct Kernel {
    Find find;
    Call call;

    Launch<Find, Call, decltype(address<AnyFunction>(find, 0))> operator()(
        dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr) const {
        return {find, call, {grid, block, shared_bytes, stream}};
    }
};

template <class Find, class Call>
Kernel<Find, Call> kernel(Find find, Call call) {
    return {find, call};
}

// This host thread's buffer for `extern __shared__` arrays. Its address never changes.
void* dynamic_shared_memory();

template <class ArrayReference>
ArrayReference dynamic_shared() {
    return *static_cast<typename std::remove_reference<ArrayReference>::type*>(dynamic_shared_memory());
}

}  // namespace cuda_host

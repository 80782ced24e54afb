// What a launch becomes. `rewrite` turns  k<<<grid, block>>>(x)  into  kernel("k", find, call)(grid,
// block)(x), with two lambdas that both name k: `call` calls it, and `find` yields its address where C++ can
// tell which function is meant. That way templates and overloads are resolved by the compiler, as in CUDA.
#pragma once

#include <initializer_list>
#include <type_traits>
#include <utility>

#include "threads.h"

struct CUstream_st;

namespace cuda_host {

struct Shape {
    dim3 grid, block;
    size_t shared_bytes;
    CUstream_st* stream;
    enum Kind { plain, cooperative, algorithm } kind = plain;  // the last is one of Thrust's
};

struct ThreadInBlock {
    uint3 index;
    unsigned rest_of_row;  // how many threads of its warp, from this one on, differ only in x
};

// The threads of the current warp that have not started yet. `next` may lag until one of them waits.
struct Unstarted {
    const ThreadInBlock* next;
    const ThreadInBlock* end;
};
extern __thread Unstarted unstarted;

struct Argument {
    enum Type { value, pointer, reference } type;
    const void* address;  // of the value, of the pointer, or of what the reference names
    size_t bytes;
};

struct KernelCall {
    Shape shape;
    const char* name;    // as the launch spells it
    const void* kernel;  // null where the address is unknown
    std::initializer_list<Argument> arguments;
    void (*start_threads)(const void*);
    const void* closure;
};

// Runs the grid, or records why not.
void launch(KernelCall call);

// Where the kernel is inlined into this loop, what a row's threads share is worked out once for them all.
// Insisting on that pays only for small kernels, since it compiles each of them twice.
template <class Thread>
#ifdef CUDA_HOST_SMALL_KERNELS
__attribute__((flatten))
#endif
void start_threads(const void* closure) {
#ifdef CUDA_HOST_WATCHED
    watched::run_threads(
        [](const void* thread) CUDA_HOST_UNWATCHED { (*static_cast<const Thread*>(thread))(); }, closure);
#else
    const Thread thread = *static_cast<const Thread*>(closure);
    for (const ThreadInBlock *row = unstarted.next, *end = unstarted.end; row != end;
         row += row->rest_of_row) {
        const uint3 first = row->index;
        threadIdx.z = first.z;
        for (unsigned x = first.x, x_end = x + row->rest_of_row; x != x_end; ++x) {
            threadIdx.x = x;
            threadIdx.y = first.y;  // again, for the compiler to see that it is the same
            thread();
            if (unstarted.next == unstarted.end) return;  // it has waited, and other fibers started the rest
        }
    }
    unstarted.next = unstarted.end;
#endif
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

template <class Passed, class T>
Argument describe(T& argument) {
    const bool points_at_data =
        std::is_convertible<T, const volatile void*>::value && std::is_pointer<T>::value;
    return {std::is_reference<Passed>::value ? Argument::reference
            : points_at_data                 ? Argument::pointer
                                             : Argument::value,
            (const void*)__builtin_addressof(argument), sizeof(T)};  // NOLINT(bugprone-sizeof-expression)
}

// A copy of a number or a pointer can stay in a register from one thread to the next.
template <class Passed>
struct Held {
#ifdef CUDA_HOST_WATCHED  // a grader's trial changes the arguments after this is made
    Passed& argument;
#else
    std::conditional_t<std::is_scalar<Passed>::value, Passed, Passed&> argument;
#endif
};

// `Site` gives each <<<...>>> a type of its own, by which the checker tells two launches of a kernel apart.
template <class Site, class Function, class... Passed>
auto thread_calling(const Function& function, Held<Passed>... held) {
    return [=]() CUDA_HOST_UNWATCHED { function(held.argument...); };
}

template <class Find, class Call>
struct Configured {
    const char* name;
    Find find;
    Call call;
    Shape shape;

    template <class... Passed>
    void run(const void* kernel, Passed&... arguments) const {
        run_by<Passed...>(call, kernel, arguments...);
    }

    template <class... Passed, class Function>
    void run_by(const Function& function, const void* kernel, Passed&... arguments) const {
        const auto thread = thread_calling<Find>(function, Held<Passed>{arguments}...);
        launch({shape,
                name,
                kernel,
                {describe<Passed>(arguments)...},
                start_threads<decltype(thread)>,
                &thread});
    }
};

template <class Call, class... Arguments>
auto takes_copies(int) -> decltype(std::declval<Call>()(std::declval<Arguments>()...), std::true_type());
template <class Call, class... Arguments>
std::false_type takes_copies(long);

// A template or an overload set: the arguments choose the function.
template <class Find, class Call, class Address>
struct Launch {
    Configured<Find, Call> it;

    template <class... Arguments>
    using TakesCopies = decltype(takes_copies<Call, std::decay_t<Arguments>...>(0));

    template <class... Arguments>
    std::enable_if_t<TakesCopies<Arguments...>::value> operator()(Arguments... arguments) const {
        it.template run<Arguments...>((const void*)address<FunctionTaking<Arguments...>>(it.find, 0),
                                      arguments...);
    }

    // A parameter is a T&.
    template <class... Arguments>
    std::enable_if_t<!TakesCopies<Arguments...>::value> operator()(Arguments&&... arguments) const {
        it.template run<Arguments...>(nullptr, arguments...);
    }
};

// A GPU gives each thread an argument's bytes, and runs no destructor for them. A class that has a destructor
// is passed by a hidden pointer, and so is this, which can therefore stand in for it.
template <class T>
struct BytesOf {
    CUDA_HOST_UNWATCHED BytesOf(const T& object) {
        __builtin_memcpy(bytes, (const void*)__builtin_addressof(object), sizeof bytes);
    }
    ~BytesOf() {}  // NOLINT(modernize-use-equals-default): it must not be trivial
    alignas(T) char bytes[sizeof(T)];
};
template <class T>
using AsBytes =
    std::conditional_t<std::is_trivially_destructible<T>::value, T, BytesOf<std::remove_reference_t<T>>>;

// One function: the arguments are converted once, so NULL and {1, 2} can be passed.
template <class Find, class Call, class... Parameters>
struct Launch<Find, Call, void (*)(Parameters...)> {
    Configured<Find, Call> it;

    void operator()(Parameters... arguments) const {
#ifdef CUDA_HOST_WATCHED  // `call` may read a function pointer from the host's memory
        start(std::false_type(), arguments...);
#else
        start(std::is_same<void (*)(Parameters...), Raw>(), arguments...);
#endif
    }

    using Raw = void (*)(AsBytes<Parameters>...);
    void start(std::true_type, Parameters&... arguments) const {
        it.template run<Parameters...>((const void*)it.find(AnyFunction()), arguments...);
    }
    void start(std::false_type, Parameters&... arguments) const {
        const auto* kernel = (const void*)it.find(AnyFunction());
        it.template run_by<Parameters...>((Raw)kernel, kernel, arguments...);
    }

    // Default arguments fill in the rest.
    template <class... Fewer, class = std::enable_if_t<(sizeof...(Fewer) < sizeof...(Parameters))>>
    void operator()(Fewer... arguments) const {
        it.template run<Fewer...>((const void*)it.find(AnyFunction()), arguments...);
    }
};

template <class Find, class Call>
struct Kernel {
    const char* name;
    Find find;
    Call call;

    Launch<Find, Call, decltype(address<AnyFunction>(find, 0))> operator()(
        dim3 grid, dim3 block, size_t shared_bytes = 0, CUstream_st* stream = nullptr) const {
        return {{name, find, call, {grid, block, shared_bytes, stream}}};
    }
};

template <class Find, class Call>
Kernel<Find, Call> kernel(const char* name, Find find, Call call) {
    return {name, find, call};
}

// This host thread's buffer for `extern __shared__` arrays. Its address never changes.
void* dynamic_shared_memory();

template <class ArrayReference>
ArrayReference dynamic_shared() {
    return *static_cast<typename std::remove_reference<ArrayReference>::type*>(dynamic_shared_memory());
}

}  // namespace cuda_host

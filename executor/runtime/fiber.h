// Fibers: stacks that one host thread takes turns on.
#pragma once

#include <cstddef>

#ifdef __has_feature
#define CUDA_HOST_HAS_FEATURE(name) __has_feature(name)
#else
#define CUDA_HOST_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || CUDA_HOST_HAS_FEATURE(address_sanitizer)
#define CUDA_HOST_ASAN 1
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)0)
#endif

#if defined(__SANITIZE_THREAD__) || CUDA_HOST_HAS_FEATURE(thread_sanitizer)
#define CUDA_HOST_TSAN 1
#include <sanitizer/tsan_interface.h>
#endif

// POSIX's way to change stacks works on any CPU, and costs a system call each time.
#if !defined(__x86_64__) && !defined(__aarch64__) && !defined(CUDA_HOST_UCONTEXT)
#define CUDA_HOST_UCONTEXT 1
#endif

#ifdef CUDA_HOST_UCONTEXT
#include <ucontext.h>
#endif

namespace cuda_host {

#ifdef CUDA_HOST_UCONTEXT
using Context = ucontext_t;
inline void switch_context(Context* save, Context* resume) { swapcontext(save, resume); }
#else
using Context = void*;  // the stack pointer, with the saved registers on top
void switch_context(Context* save, Context* resume) __asm__("cuda_host_switch_context");
#endif

class Fiber {
  public:
    // Stands for the host thread's own stack.
    Fiber() = default;
    // A new stack, on which the first switch calls `entry`. That must never return.
    explicit Fiber(void (*entry)(), size_t bytes = 256 << 10);
    Fiber(const Fiber&) = delete;
    Fiber& operator=(const Fiber&) = delete;
    ~Fiber();

    // Leaves this fiber, the running one, and returns when another switches back to it.
    void switch_to(Fiber& next) {
#if defined(CUDA_HOST_ASAN)
        next.previous_ = this;
        __sanitizer_start_switch_fiber(&sanitizer_state_, next.stack_, next.stack_bytes_);
#elif defined(CUDA_HOST_TSAN)
        sanitizer_state_ = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(next.sanitizer_state_, 0);
#endif
        switch_context(&context_, &next.context_);
        arrive();
    }

    // The first thing that `entry` calls.
    void arrive() {
#ifdef CUDA_HOST_ASAN
        // This is also how the bounds of the host thread's own stack become known.
        __sanitizer_finish_switch_fiber(sanitizer_state_, &previous_->stack_, &previous_->stack_bytes_);
#endif
    }

  private:
    Context context_{};
    char* mapping_ = nullptr;
    size_t mapping_bytes_ = 0;
    const void* stack_ = nullptr;
    size_t stack_bytes_ = 0;
#ifdef CUDA_HOST_ASAN
    Fiber* previous_ = nullptr;
#endif
#if defined(CUDA_HOST_ASAN) || defined(CUDA_HOST_TSAN)
    void* sanitizer_state_ = nullptr;
#endif
};

}  // namespace cuda_host

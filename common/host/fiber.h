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

#if !defined(__x86_64__) && !defined(CUDA_HOST_UCONTEXT)
#define CUDA_HOST_UCONTEXT 1
#endif
#ifdef CUDA_HOST_UCONTEXT
#include <ucontext.h>
#endif

namespace cuda_host {

class Fiber {
  public:
    // Stands for the host thread's own stack.
    Fiber() = default;
    // A new stack, on which the first switch calls `entry`. That must never return.
    explicit Fiber(void (*entry)());
    Fiber(const Fiber&) = delete;
    Fiber& operator=(const Fiber&) = delete;
    ~Fiber();

    // Leaves this fiber, the running one, and returns when another switches back to it.
    void switch_to(Fiber& next);

  private:
    static void start();
    void prepare_stack();
    void arrive();

#ifdef CUDA_HOST_UCONTEXT
    ucontext_t context_{};
#else
    void* context_ = nullptr;  // the stack pointer, with the saved registers on top
#endif
    void (*entry_)() = nullptr;
    char* mapping_ = nullptr;
    const void* stack_ = nullptr;
    size_t stack_bytes_ = 0;
    [[maybe_unused]] void* sanitizer_state_ = nullptr;
};

}  // namespace cuda_host

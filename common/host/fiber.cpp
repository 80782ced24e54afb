#include "common/host/fiber.h"

#include <sys/mman.h>

#include <atomic>
#include <new>

#if defined(__SANITIZE_THREAD__) || CUDA_HOST_HAS_FEATURE(thread_sanitizer)
#define CUDA_HOST_TSAN 1
#include <sanitizer/tsan_interface.h>
#endif

#ifndef CUDA_HOST_UCONTEXT
// Pushes the registers that a call must preserve, changes stacks, and pops the other fiber's.
extern "C" void cuda_host_switch(void** save, void* resume) __asm__("cuda_host_switch");
__asm__(R"(
    .text
    .p2align 4
    .globl cuda_host_switch
cuda_host_switch:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
)");
#endif

namespace cuda_host {
namespace {

// Only the pages that a kernel touches take memory.
constexpr size_t guard_bytes = 64 << 10;
constexpr size_t mapping_bytes = guard_bytes + (256 << 10);

// Linux allows a process 65530 mappings, and a guarded stack takes two.
constexpr unsigned max_guarded_stacks = 16384;
std::atomic<unsigned> stack_count{0};

__thread Fiber* leaving;
__thread Fiber* arriving;

}  // namespace

Fiber::Fiber(void (*entry)()) : entry_(entry) {
    void* memory =
        mmap(nullptr, mapping_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    mapping_ = static_cast<char*>(memory);
    const unsigned number = stack_count++;
    if (number < max_guarded_stacks) mprotect(mapping_, guard_bytes, PROT_NONE);
    stack_ = mapping_ + guard_bytes;
    // Staggered, or the tops of all stacks would compete for the same few cache sets.
    stack_bytes_ = mapping_bytes - guard_bytes - number * 448 % 4096;
    prepare_stack();
#ifdef CUDA_HOST_TSAN
    sanitizer_state_ = __tsan_create_fiber(0);
#endif
}

Fiber::~Fiber() {
    if (!mapping_) return;
#ifdef CUDA_HOST_TSAN
    __tsan_destroy_fiber(sanitizer_state_);
#endif
    ASAN_UNPOISON_MEMORY_REGION(stack_, stack_bytes_);
    munmap(mapping_, mapping_bytes);
    --stack_count;
}

void Fiber::prepare_stack() {
    char* bottom = mapping_ + guard_bytes;
#ifdef CUDA_HOST_UCONTEXT
    getcontext(&context_);
    context_.uc_stack.ss_sp = bottom;
    context_.uc_stack.ss_size = stack_bytes_;
    makecontext(&context_, start, 0);
#else
    // From the top: a null return address that ends backtraces, `start`, and six registers of zeros.
    void** top = reinterpret_cast<void**>(bottom + stack_bytes_);
    top[-2] = reinterpret_cast<void*>(start);
    context_ = top - 8;
#endif
}

void Fiber::start() {
    arriving->arrive();
    arriving->entry_();
}

void Fiber::switch_to(Fiber& next) {
    leaving = this;
    arriving = &next;
#if defined(CUDA_HOST_ASAN)
    __sanitizer_start_switch_fiber(&sanitizer_state_, next.stack_, next.stack_bytes_);
#elif defined(CUDA_HOST_TSAN)
    sanitizer_state_ = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(next.sanitizer_state_, 0);
#endif
#ifdef CUDA_HOST_UCONTEXT
    swapcontext(&context_, &next.context_);
#else
    cuda_host_switch(&context_, next.context_);
#endif
    arrive();
}

void Fiber::arrive() {
#ifdef CUDA_HOST_ASAN
    // This is also how the bounds of the host thread's own stack become known.
    __sanitizer_finish_switch_fiber(sanitizer_state_, &leaving->stack_, &leaving->stack_bytes_);
#endif
}

}  // namespace cuda_host

#include "common/host/fiber.h"

#include <sys/mman.h>

#include <atomic>
#include <new>

#ifndef CUDA_HOST_UCONTEXT
// Pushes the registers that a call must preserve, changes stacks, and pops the other fiber's. It leaves by
// a jump: the CPU would predict a `ret` to go where this fiber came from, and mostly be wrong.
__asm__(R"(
    .text
    .p2align 4
    .globl cuda_host_switch_context
cuda_host_switch_context:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov (%rsi), %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    pop %rax
    jmp *%rax
)");
#endif

namespace cuda_host {
namespace {

// Only the pages that a kernel touches take memory.
constexpr size_t guard_bytes = 64 << 10;
constexpr size_t mapping_bytes = guard_bytes + (320 << 10);

// Linux allows a process 65530 mappings, and a guarded stack takes two.
constexpr unsigned max_guarded_stacks = 16384;
std::atomic<unsigned> stack_count{0};

void prepare(Context& context, char* stack, size_t bytes, void (*entry)()) {
#ifdef CUDA_HOST_UCONTEXT
    getcontext(&context);
    context.uc_stack.ss_sp = stack;
    context.uc_stack.ss_size = bytes;
    makecontext(&context, entry, 0);
#else
    // From the top: a null return address that ends backtraces, `entry`, and six registers of zeros.
    void** top = reinterpret_cast<void**>(stack + bytes);
    top[-2] = reinterpret_cast<void*>(entry);
    context = top - 8;
#endif
}

}  // namespace

Fiber::Fiber(void (*entry)()) {
    void* memory =
        mmap(nullptr, mapping_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    mapping_ = static_cast<char*>(memory);
    const unsigned number = stack_count++;
    if (number < max_guarded_stacks) mprotect(mapping_, guard_bytes, PROT_NONE);
    stack_ = mapping_ + guard_bytes;
    // Staggered, or the tops of all stacks would compete for the same few sets of the cache and the TLB.
    stack_bytes_ = mapping_bytes - guard_bytes - number * (4096 + 448) % (64 << 10);
    prepare(context_, mapping_ + guard_bytes, stack_bytes_, entry);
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

}  // namespace cuda_host

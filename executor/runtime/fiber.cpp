#include "executor/runtime/fiber.h"

#include <sys/mman.h>

#include <atomic>
#include <new>

// Pushes the registers that a call must preserve, changes stacks, and pops the other fiber's. It leaves by
// a jump: the CPU would predict a `ret` to go where this fiber came from, and mostly be wrong.
#if !defined(CUDA_HOST_UCONTEXT) && defined(__x86_64__)
constexpr int saved_words = 8, resume_word = 6;  // the last word is a null return address, to end backtraces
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
#elif !defined(CUDA_HOST_UCONTEXT)
// Here `ret` stays, as branch protection lets no jump land in mid-function. A null x30 ends backtraces.
constexpr int saved_words = 22, resume_word = 20;
__asm__(R"(
    .text
    .p2align 4
    .globl cuda_host_switch_context
cuda_host_switch_context:
    stp x19, x20, [sp, #-176]!
    stp x21, x22, [sp, #16]
    stp x23, x24, [sp, #32]
    stp x25, x26, [sp, #48]
    stp x27, x28, [sp, #64]
    stp x29, x30, [sp, #80]
    stp d8, d9, [sp, #96]
    stp d10, d11, [sp, #112]
    stp d12, d13, [sp, #128]
    stp d14, d15, [sp, #144]
    str x30, [sp, #160]
    mov x2, sp
    str x2, [x0]
    ldr x2, [x1]
    mov sp, x2
    ldp x21, x22, [sp, #16]
    ldp x23, x24, [sp, #32]
    ldp x25, x26, [sp, #48]
    ldp x27, x28, [sp, #64]
    ldp x29, x30, [sp, #80]
    ldp d8, d9, [sp, #96]
    ldp d10, d11, [sp, #112]
    ldp d12, d13, [sp, #128]
    ldp d14, d15, [sp, #144]
    ldr x2, [sp, #160]
    ldp x19, x20, [sp], #176
    ret x2
)");
#endif

namespace cuda_host {
namespace {

// Only the pages that a kernel touches take memory.
constexpr size_t guard_bytes = 64 << 10, stagger_bytes = 64 << 10;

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
    // As if the fiber had left just before `entry`, with zeros in all registers.
    void** saved = reinterpret_cast<void**>(stack + bytes) - saved_words;
    saved[resume_word] = reinterpret_cast<void*>(entry);
    context = static_cast<void*>(saved);
#endif
}

}  // namespace

Fiber::Fiber(void (*entry)(), size_t bytes) : mapping_bytes_(guard_bytes + bytes + stagger_bytes) {
    void* memory =
        mmap(nullptr, mapping_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    mapping_ = static_cast<char*>(memory);
    const unsigned number = stack_count++;
    if (number < max_guarded_stacks) mprotect(mapping_, guard_bytes, PROT_NONE);
    stack_ = mapping_ + guard_bytes;
    // Staggered, or the tops of all stacks would compete for the same few sets of the cache and the TLB.
    stack_bytes_ = mapping_bytes_ - guard_bytes - number * (4096 + 448) % stagger_bytes;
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
    munmap(mapping_, mapping_bytes_);
    --stack_count;
}

}  // namespace cuda_host

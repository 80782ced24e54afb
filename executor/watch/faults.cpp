#include "executor/watch/faults.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>

#include "executor/mimic/differences.h"
#include "executor/watch/plugin.h"

namespace cuda_host::watched {
namespace {

// A stray access may run on, into pages of its own, up to this many.
constexpr unsigned most_stray_pages = 4096;

// Whether the access can be made now.
bool mend(const void* instruction, uintptr_t address) {
    static unsigned stray_pages = 0;
    Region* region = arena.holds(address) ? region_at(address) : nullptr;
    const uintptr_t page = address & -uintptr_t(getpagesize());
    const bool is_closed = region && region->closed && region->holds(page);
    if (region && !stack_top) tell_plugins<&Plugin::host_accessed>(instruction, address, 0, Access::read);
    if (is_closed) open_region(*region);
    return is_closed || (arena.holds(address) && ++stray_pages < most_stray_pages &&
                         mmap(reinterpret_cast<void*>(page), 1, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
}

[[noreturn]] void end_by(int number) {
    end_run();
    signal(number, SIG_DFL);
    raise(number);
    _exit(128 + number);
}

void on_crash(int number, siginfo_t* details, void* context) {
    if (number == SIGFPE && finish_division(context)) return;
    const Lock lock(watch_mutex);
    const void* instruction = instruction_of(context);
    if (number == SIGSEGV && mend(instruction, uintptr_t(details->si_addr))) return;
    tell_plugins<&Plugin::crashed>(instruction, number);
    end_by(number);
}

}  // namespace

const void* instruction_of([[maybe_unused]] const void* context) {
#if defined(__x86_64__)
    return reinterpret_cast<void*>(static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
    return reinterpret_cast<void*>(static_cast<const ucontext_t*>(context)->uc_mcontext.pc);
#else
    return nullptr;
#endif
}

void make_stack_for_signals() {
    constexpr size_t bytes = 256 << 10;
    static __thread char* spare;
    if (!spare) spare = new char[bytes];
    const stack_t stack{spare, 0, bytes};
    sigaltstack(&stack, nullptr);
}

void catch_signals() {
    make_stack_for_signals();
    struct sigaction action {};
    action.sa_handler = end_by;
    action.sa_flags = SA_NODEFER;  // so that raising it again ends the program
    sigaction(SIGTERM, &action, nullptr);
    action.sa_sigaction = on_crash;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(number, &action, nullptr);
}

}  // namespace cuda_host::watched

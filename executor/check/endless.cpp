#include "executor/check/endless.h"

#include <sys/time.h>

#include <chrono>
#include <csignal>

#include "executor/check/findings.h"
#include "executor/runtime/fiber.h"
#include "executor/runtime/scheduler.h"
#include "executor/watch/faults.h"
#include "executor/watch/launches.h"

namespace cuda_host::watched {
namespace {

using Clock = std::chrono::steady_clock;
constexpr const char* kind = "endless";
constexpr std::chrono::seconds long_time(10);

// The thread that started last, and when a tick first saw it. No other is younger.
struct Youngest {
    uint64_t operation, block;
    const ThreadInBlock* next_thread;
    Clock::time_point since;
} youngest;

volatile sig_atomic_t is_ticking = false;
uintptr_t long_threads = 0;
bool is_reported = false;

// A timer of processor time does not interrupt a program that sleeps or reads.
void set_ticking(bool on) {
    const timeval period{0, on ? 50000 : 0};
    const itimerval timer{period, period};
    is_ticking = on;
    setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

// A finding allocates, and walks the stack. So the tick must not have come in a library, or between two
// stacks.
bool is_safe_at(const void* instruction) {
    const auto address = uintptr_t(instruction);
    return image().code.holds(address) && !Span{uintptr_t(&switch_context), 128}.holds(address);
}

void on_tick(int, siginfo_t*, void* context) {
    if (!running().call) return set_ticking(false);
    if (!runs_kernel || !stack_top) return;
    const void* instruction = instruction_of(context);
    if (youngest.operation != moment.operation || youngest.block != block_serial ||
        youngest.next_thread != unstarted.next) {
        if (is_reported && !is_safe_at(instruction)) return;
        withdraw_long_thread();
        youngest = {moment.operation, block_serial, unstarted.next, Clock::now()};
    } else if (!is_reported && Clock::now() - youngest.since >= long_time && is_safe_at(instruction)) {
        is_reported = is_first(kind, ++long_threads);
        report({kind,
                "a thread may never end",
                here(instruction),
                who() + text(" has run for %d seconds", int(long_time.count())),
                {},
                "See that the loop around this line moves on in each turn, and that its condition can become "
                "false. If it only has much to do, use a smaller input."});
    }
}

}  // namespace

void start_timing_threads() {
    if (is_ticking) return;
    struct sigaction action {};
    action.sa_sigaction = on_tick;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(SIGVTALRM, &action, nullptr);
    set_ticking(true);
}

void withdraw_long_thread() {
    if (std::exchange(is_reported, false)) withdraw(kind, long_threads);
}

}  // namespace cuda_host::watched

#include "executor/check/crashes.h"

#include <csignal>
#include <cstring>

#include "executor/check/grid_barriers.h"

namespace cuda_host::watched {
namespace {

const char* advice_on_crash(int signal) {
    if (signal == SIGFPE) return "An integer is divided by 0.";
    if (signal == SIGABRT)
        return "An assert failed, an exception was not caught, or the host's heap was overwritten.";
    if (stack_top) return "Look for an overrun of a local array, or for endless recursion.";
    return "Look for an overrun of a host array, a pointer that was never set, or a local array that is too "
           "large for the stack.";
}

}  // namespace

void report_crash(const void* instruction, int signal) {
    if (is_first("crash", uintptr_t(instruction))) {
        report({"crash",
                stack_top ? "crash" : "the program crashed",
                here(instruction),
                who() + text(" is stopped here: %s", strsignal(signal)),
                {},
                advice_on_crash(signal)});
    }
    if (stack_top && signal != SIGABRT) give_up_launch();
}

void report_stop(Stop stop, cudaError_t error, const char* reason) {
    excuse_outputs(running().pointers);
    if (stop == Stop::not_cooperative) return report_plain_launch();
    if (stop == Stop::blocks_apart) return report_absent_block();
    const Place place = here();
    if (!is_first("stop", place)) return;
    if (stop == Stop::lanes_apart) {
        return report({"shuffle",
                       "the lanes of a warp do not meet",
                       place,
                       text("a thread is stopped here (%s)", reason),
                       {},
                       "Every lane that the mask names must make the same call, and the mask must name "
                       "the caller. Move the call out of the `if`."});
    }
    report({"crash",
            error == cudaErrorAssert ? "failed assertion" : "crash",
            place,
            who() + " is stopped here: " + reason,
            {},
            ""});
}

}  // namespace cuda_host::watched

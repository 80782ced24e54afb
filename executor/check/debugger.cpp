// One fiber runs many threads, and gdb cannot tell them apart. So this says when the chosen thread comes and
// goes, and gdb lets its breakpoints sleep in between. That is far quicker than a condition on each.
#include "executor/check/debugger.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "executor/check/order.h"

// gdb finds these two by name, and inside_gdb.py has the same layout and events.
extern "C" {
struct {
    int64_t event;
    int64_t running[6];  // blockIdx and threadIdx; -1 on the host
    int64_t chosen[6];   // -1 is any
    int64_t operation;   // of the error to stop at. The next three describe it too
    int64_t time, offset;
    char kind[32];
    int64_t others_run;
} cuda_labs_debugger;

[[gnu::noinline]] void cuda_labs_debugger_event() { __asm__ volatile("" ::: "memory"); }
}

namespace cuda_host::watched {
namespace {

enum class GdbEvent { started, others_run, chosen_runs, at_error, launch_ends };

auto& with_gdb = cuda_labs_debugger;

void tell_gdb(GdbEvent event) {
    with_gdb.event = int64_t(event);
    cuda_labs_debugger_event();
}

bool waits_for_line() { return with_gdb.time && with_gdb.offset < 0 && !with_gdb.kind[0]; }

class Debugger : public Plugin {
    void thread_starts() override { look_at_thread(); }
    void thread_resumes() override { look_at_thread(); }
    void barrier_passed() override { look_at_thread(); }

    void look_at_thread() {
        const unsigned place[6] = {blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z};
        bool is_chosen = !waits_for_line() || int64_t(running_culprit().time) == with_gdb.time;
        for (int i = 0; i < 6; ++i) {
            with_gdb.running[i] = place[i];
            is_chosen = is_chosen && (with_gdb.chosen[i] < 0 || with_gdb.chosen[i] == place[i]);
        }
        if (std::exchange(with_gdb.others_run, !is_chosen) == is_chosen)
            tell_gdb(is_chosen ? GdbEvent::chosen_runs : GdbEvent::others_run);
    }

    // A barrier at the start of a function has no instruction of its own for a breakpoint.
    void at_barrier(const Site&) override {
        if (waits_for_line() && !with_gdb.others_run) tell_gdb(GdbEvent::at_error);
    }

    void accessed(const Touch& touch) override {
        const Cell since = times.now - with_gdb.time;  // a volatile store has moved the time on already
        const bool is_then = since == 0 || since == Cell(1) << time_shift;
        const bool is_there = int64_t(touch.address - touch.region.start) == with_gdb.offset;
        if (is_then && is_there && changes(touch.site.access)) tell_gdb(GdbEvent::at_error);
    }

    void launched(const KernelCall&) override {
        std::fill_n(with_gdb.running, 6, -1);
        if (std::exchange(with_gdb.others_run, false) || with_gdb.chosen[0] >= 0)
            tell_gdb(GdbEvent::launch_ends);
    }
};

}  // namespace

Culprit culprit_in_block(unsigned thread) { return {times.last_barrier | Cell(thread) << site_bits}; }

void tell_debugger(const char* kind, const Culprit& culprit) {
    if (strcmp(kind, with_gdb.kind) == 0 && int64_t(moment.operation) == with_gdb.operation &&
        int64_t(culprit.time) == with_gdb.time)
        tell_gdb(GdbEvent::at_error);
}

// The variable names the program's stdin, unless it is empty.
Plugin* make_debugger() {
    const char* input = getenv("CUDA_LABS_DEBUGGER");
    if (!input) return nullptr;
    if (*input && !freopen(input, "r", stdin)) perror(input);
    unsetenv("CUDA_LABS_DEBUGGER");
    std::fill_n(with_gdb.running, 6, -1);
    tell_gdb(GdbEvent::started);
    return new Debugger;
}

}  // namespace cuda_host::watched

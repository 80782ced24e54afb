// Chooses the plug-ins of a run. The profile joins by itself, in a program that was built for it.
#include <cstdlib>

#include "executor/check/checker.h"
#include "executor/check/debugger.h"
#include "executor/record/recorder.h"
#include "executor/trace/tracer.h"
#include "executor/watch/faults.h"
#include "executor/watch/launches.h"

namespace cuda_host::watched {
namespace {

// Before the program's own static objects, which may allocate.
[[gnu::constructor(101)]] void start_watching(int, char** arguments) {
    open_log(arguments);
    setenv("CUDA_LABS_HOST_THREADS", "1", 1);
    heap = &watched_heap;
    catch_signals();
    atexit([] {
        tell_plugins<&Plugin::exiting>();
        end_run();
    });

    follow_launches();
    Plugin* recorder = make_recorder();
    if (!recorder || recorder->runs_kernels()) add_plugin(make_checker());
    if (recorder) add_plugin(recorder);
    if (Plugin* tracer = make_tracer()) add_plugin(tracer);
    if (Plugin* debugger = make_debugger()) add_plugin(debugger);
}

}  // namespace
}  // namespace cuda_host::watched

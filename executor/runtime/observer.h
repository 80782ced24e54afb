// What the runtime tells those who watch a run. Accesses, barriers and atomics are not here: a watched
// program's own code reports them, and watch/plugin.h adds them to these.
#pragma once

#include <string>
#include <vector>

#include <cuda_host/launch.h>
#include <cuda_runtime_api.h>

#include "executor/runtime/support.h"

namespace cuda_host {

enum class Kind { device, managed, pinned, registered, symbol };

// A copy, or with no `from` a cudaMemset.
struct Copy {
    void* to;
    size_t to_pitch;
    const void* from;
    size_t from_pitch, row_bytes, rows;
    cudaStream_t stream;
    bool async;
};

struct Refusal {
    const char* call;  // for people: "launch", "copy", or the function's name
    std::string why, advice;
    const KernelCall* launch = nullptr;
    const void* address = nullptr;  // the pointer that `why` speaks of
    const void* target = nullptr;   // what a copy was to fill
    bool is_copy = false;           // or a cudaMemset
};

// A step of a kernel whose result may not be a GPU's.
struct Difference {
    enum Kind { cast, shift, division, host_branch, host_branch_without_order } kind;
    const char* file;
    unsigned line;
    double operand = 0;
    const char* type = "";
};

// Why a launch ends early.
enum class Stop { fault, lanes_apart, blocks_apart, not_cooperative };

// One step in the order of streams.
struct Wait {
    // `other_step` is work that does nothing here, such as a prefetch, but that takes its turn.
    enum Type {
        host_for_device,
        host_for_stream,
        host_for_event,
        stream_for_event,
        event_for_stream,
        other_step
    } type;
    cudaStream_t stream = nullptr;
    cudaEvent_t event = nullptr;
};

class Observer {
  public:
    virtual ~Observer() = default;

    virtual void allocated(void* /*start*/, size_t /*bytes*/, Kind) {}
    virtual void out_of_memory(size_t /*bytes*/) {}
    virtual void freeing(void* /*start*/, Kind) {}
    virtual void handed_out(const void* /*symbol*/) {}  // by cudaGetSymbolAddress

    // It may cut the grid down, and false skips the kernel. The next two follow either way.
    virtual bool preparing(KernelCall&) { return true; }
    virtual void launching(const KernelCall&) {}
    virtual void launched(const KernelCall&) {}
    // Called by the thread that ends a launch early.
    virtual void stopping(Stop, cudaError_t, const char* /*reason*/) {}
    virtual void differs(const Difference&) {}

    virtual void copying(const Copy&) {}
    virtual void copied(const Copy&) {}
    virtual void refused(const Refusal&) {}
    virtual void lacking(const char* /*what*/) {}

    virtual void stream_created(cudaStream_t, bool /*waits_for_default_stream*/) {}
    virtual void destroyed(const void* /*stream_or_event*/) {}
    virtual void timed(cudaEvent_t /*stop*/) {}  // by cudaEventElapsedTime
    virtual void waited(const Wait&) {}
    virtual void calling_back(cudaStream_t) {}
};

// An observer adds itself before main starts.
inline std::vector<Observer*>& observers() { return immortal<std::vector<Observer*>>(); }

template <class... Parameters, class... Arguments>
void tell(void (Observer::*event)(Parameters...), const Arguments&... arguments) {
    for (Observer* observer : observers()) (observer->*event)(arguments...);
}

// For `launched` and `copied`: the observer that heard of the start first hears of the end last.
template <class Parameter>
void tell_end(void (Observer::*event)(const Parameter&), const Parameter& argument) {
    for (size_t i = observers().size(); i-- > 0;) (observers()[i]->*event)(argument);
}

}  // namespace cuda_host

#include "executor/check/timeline.h"

#include <algorithm>
#include <map>

// cuda_runtime_api.h defines one of these in each file of the program.
extern "C" [[gnu::weak]] char cuda_host_per_thread_stream, cuda_host_legacy_stream;

namespace cuda_host::watched {
namespace {

// The operations that are known to be over. Waits for the device and for the default stream cover all streams
// at once, so they are kept as one number each. That keeps this small, however many streams a program makes.
struct Over {
    uint64_t all_up_to = 0, blocking_up_to = 0;
    std::map<unsigned, Operation> last_in_stream;

    bool has(const Operation& operation) const {
        if (operation.number <= all_up_to) return true;
        if (operation.is_blocking && operation.number <= blocking_up_to) return true;
        const auto found = last_in_stream.find(operation.stream);
        return found != last_in_stream.end() && found->second.number >= operation.number;
    }
    void add(const Over& other) {
        blocking_up_to = std::max(blocking_up_to, other.blocking_up_to);
        for (const auto& [stream, operation] : other.last_in_stream) {
            if (!has(operation)) last_in_stream[stream] = operation;
        }
    }
    void drop_waited() {
        for (auto entry = last_in_stream.begin(); entry != last_in_stream.end();)
            entry = host_has_waited_for(entry->second) ? last_in_stream.erase(entry) : std::next(entry);
    }
};

struct Stream {
    unsigned number;
    bool is_blocking;  // it takes turns with the legacy default stream
    Over over;         // once all that is queued in it has run
};

struct Event {
    Operation record{};
    Over over;
};

struct Timeline {
    std::map<const void*, Stream> streams;
    std::map<const void*, Event> events;
    unsigned streams_made = 0;
    Over for_host;
    Over awaited_by_blocking;  // through events; the default stream's next operation waits for that too
    const Over* for_last_operation = &for_host;
    Place idle_wait = 0;
    uint64_t last_before_idle_wait = 0;
};

Timeline& timeline() { return immortal<Timeline>(); }

// If the program's files differ, a call cannot be traced to its file. The legacy stream then invents no race.
bool has_default_stream_per_thread() { return &cuda_host_per_thread_stream && !&cuda_host_legacy_stream; }

const void* key_of(cudaStream_t handle) {
    static __thread char own_stream;
    if (!handle) handle = has_default_stream_per_thread() ? cudaStreamPerThread : cudaStreamLegacy;
    return handle == cudaStreamPerThread ? static_cast<void*>(&own_stream) : handle;
}

bool is_legacy(cudaStream_t handle) { return key_of(handle) == cudaStreamLegacy; }

Stream& stream_of(cudaStream_t handle) {
    const auto [found, is_new] = timeline().streams.try_emplace(key_of(handle));
    if (is_new) found->second = {timeline().streams_made++, true, {}};
    return found->second;
}

// For a stream's next step. The legacy default stream and the blocking ones take turns.
Stream& caught_up(cudaStream_t handle) {
    Stream& stream = stream_of(handle);
    if (is_legacy(handle)) {
        stream.over.blocking_up_to = moment.operation;
        stream.over.add(std::exchange(timeline().awaited_by_blocking, {}));
    } else if (stream.is_blocking) {
        stream.over.add(stream_of(cudaStreamLegacy).over);
    }
    stream.over.drop_waited();
    return stream;
}

// A wait is no step of the stream, so it does not wait for the default stream's turn.
void wait_for_stream(cudaStream_t handle) {
    Timeline& all = timeline();
    Stream& stream = is_legacy(handle) ? caught_up(handle) : stream_of(handle);
    const auto own = stream.over.last_in_stream.find(stream.number);
    const bool is_idle = own == stream.over.last_in_stream.end() || host_has_waited_for(own->second);
    all.for_host.add(stream.over);
    if (is_idle && unwaited_launches().latest()) {
        all.idle_wait = here();
        all.last_before_idle_wait = moment.operation;
    }
}

Operation issue_other_step(cudaStream_t handle) {
    ++moment.operation;
    return issue(handle, 0, 0);
}

}  // namespace

void add_stream(cudaStream_t stream, bool waits_for_default_stream) {
    stream_of(stream).is_blocking = waits_for_default_stream;
}

void forget_handle(const void* stream_or_event) {
    timeline().streams.erase(stream_or_event);
    timeline().events.erase(stream_or_event);
}

void follow(const Wait& wait) {
    Timeline& all = timeline();
    switch (wait.type) {
        case Wait::host_for_device: all.for_host = {moment.operation, 0, {}}; break;
        case Wait::host_for_stream: wait_for_stream(wait.stream); break;
        case Wait::host_for_event: all.for_host.add(all.events[wait.event].over); break;
        case Wait::stream_for_event:
            issue_other_step(wait.stream);
            stream_of(wait.stream).over.add(all.events[wait.event].over);
            if (stream_of(wait.stream).is_blocking) all.awaited_by_blocking.add(all.events[wait.event].over);
            break;
        case Wait::event_for_stream:
            all.events[wait.event] = {issue_other_step(wait.stream), stream_of(wait.stream).over};
            break;
        case Wait::other_step: issue_other_step(wait.stream); break;
    }
}

Operation issue(cudaStream_t handle, Place place, unsigned kernel) {
    Stream& stream = caught_up(handle);
    const Operation operation{stream.number, stream.is_blocking, moment.operation, place, kernel};
    stream.over.last_in_stream[stream.number] = operation;
    timeline().for_last_operation = &stream.over;
    if (kernel) unwaited_launches().add(operation);
    return operation;
}

void wait_for_all_before_last() {
    Over before = *timeline().for_last_operation;
    before.blocking_up_to = std::min(before.blocking_up_to, moment.operation - 1);
    for (auto& [stream, operation] : before.last_in_stream)
        operation.number = std::min(operation.number, moment.operation - 1);
    timeline().for_host.add(before);
}

bool host_has_waited_for(const Operation& operation) { return timeline().for_host.has(operation); }
bool host_has_waited_for(cudaEvent_t event) { return host_has_waited_for(timeline().events[event].record); }

bool comes_before_last(const Operation& operation) {
    return host_has_waited_for(operation) || timeline().for_last_operation->has(operation);
}

Place idle_wait_after(const Operation& operation) {
    return timeline().last_before_idle_wait >= operation.number ? timeline().idle_wait : 0;
}

void Unwaited::add(const Operation& operation) {
    if (const Operation* last = latest(); last && last->stream == operation.stream) operations_.pop_back();
    operations_.push_back(operation);
}

const Operation* Unwaited::latest() {
    while (!operations_.empty() && host_has_waited_for(operations_.back())) operations_.pop_back();
    return operations_.empty() ? nullptr : &operations_.back();
}

Unwaited& unwaited_launches() { return immortal<Unwaited>(); }

}  // namespace cuda_host::watched

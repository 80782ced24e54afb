// Streams and events. Work is done when it is issued, so a stream is only a name, and an event a time.
#include "executor/runtime/streams.h"

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "executor/runtime/errors.h"

using namespace cuda_host;

namespace {

using Clock = std::chrono::steady_clock;

struct Event {
    bool timed;
    std::optional<Clock::time_point> recorded;
};

// A handle is a number that is never used again, so a stale one is always refused.
struct Handles {
    std::mutex mutex;
    size_t last = 0x100;
    std::set<cudaStream_t> streams;
    std::map<cudaEvent_t, Event> events;
};

template <class Action>
cudaError_t with_handles(Action action) {
    auto& handles = immortal<Handles>();
    const std::lock_guard<std::mutex> lock(handles.mutex);
    const cudaError_t error = action(handles);
    if (fault() != cudaSuccess) return fault();
    return error == cudaSuccess ? error : fail(error);
}

cudaError_t found(bool exists) { return exists ? cudaSuccess : cudaErrorInvalidResourceHandle; }

cudaError_t check_event(cudaEvent_t event) {
    return with_handles([&](Handles& h) { return found(h.events.count(event)); });
}

cudaError_t waited(cudaError_t error, const Wait& wait) {
    if (error == cudaSuccess) tell(&Observer::waited, wait);
    return error;
}

cudaError_t destroyed(cudaError_t error, const void* handle) {
    if (error == cudaSuccess) tell(&Observer::destroyed, handle);
    return error;
}

template <class Function, class... Arguments>
cudaError_t call_back(cudaStream_t stream, Function* function, Arguments... arguments) {
    if (!function) return fail(cudaErrorInvalidValue);
    if (const cudaError_t error = take_step(stream)) return error;
    tell(&Observer::calling_back, stream);
    function(arguments...);
    return cudaSuccess;
}

}  // namespace

cudaError_t cuda_host::check_stream(cudaStream_t stream) {
    if (!stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread) return fault();
    const cudaError_t error = with_handles([&](Handles& h) { return found(h.streams.count(stream)); });
    if (error != cudaErrorInvalidResourceHandle) return error;
    return refuse(
        error,
        {"call", "its stream does not exist",
         "Create a stream with cudaStreamCreate before its first use, and destroy it after its last."});
}

cudaError_t cuda_host::take_step(cudaStream_t stream) {
    return waited(check_stream(stream), {Wait::other_step, stream});
}

cudaError_t cudaDeviceSynchronize() { return waited(fault(), {Wait::host_for_device}); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    if (!stream || flags > cudaStreamNonBlocking) return fail(cudaErrorInvalidValue);
    const cudaError_t error = with_handles([&](Handles& h) {
        *stream = reinterpret_cast<cudaStream_t>(++h.last);
        h.streams.insert(*stream);
        return cudaSuccess;
    });
    tell(&Observer::stream_created, *stream, flags != cudaStreamNonBlocking);
    return error;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

// There is one priority, as on a GPU that has none.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
    return cudaStreamCreateWithFlags(stream, flags);
}
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    for (int* priority : {least, greatest}) {
        if (priority) *priority = 0;
    }
    return fault();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return waited(check_stream(stream), {Wait::host_for_stream, stream});
}
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return destroyed(with_handles([&](Handles& h) { return found(h.streams.erase(stream)); }), stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    if (const cudaError_t error = check_stream(stream)) return error;
    return waited(check_event(event), {Wait::stream_for_event, stream, event});
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* argument) {
    return call_back(stream, function, argument);
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* argument,
                                  unsigned flags) {
    return flags ? fail(cudaErrorInvalidValue) : call_back(stream, function, stream, cudaSuccess, argument);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void*, size_t, unsigned) {
    return take_step(stream);
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
    if (const cudaError_t error = take_step(stream)) return error;
    return cudaMalloc(pointer, bytes);
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
    if (const cudaError_t error = check_stream(stream)) return error;
    return cudaFree(pointer);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
    if (!event) return fail(cudaErrorInvalidValue);
    return with_handles([&](Handles& h) {
        *event = reinterpret_cast<cudaEvent_t>(++h.last);
        h.events[*event].timed = !(flags & cudaEventDisableTiming);
        return cudaSuccess;
    });
}

cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
    return cudaEventCreateWithFlags(event, flags);
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return waited(check_event(event), {Wait::host_for_event, nullptr, event});
}
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return destroyed(with_handles([&](Handles& h) { return found(h.events.erase(event)); }), event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    if (const cudaError_t error = check_stream(stream)) return error;
    const cudaError_t error = with_handles([&](Handles& h) {
        if (!h.events.count(event)) return cudaErrorInvalidResourceHandle;
        h.events[event].recorded = Clock::now();
        return cudaSuccess;
    });
    return waited(error, {Wait::event_for_stream, stream, event});
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
    if (!milliseconds) return fail(cudaErrorInvalidValue);
    const cudaError_t error = with_handles([&](Handles& h) {
        for (cudaEvent_t event : {start, stop}) {
            if (!h.events.count(event) || !h.events[event].timed || !h.events[event].recorded) {
                return cudaErrorInvalidResourceHandle;
            }
        }
        const auto elapsed = *h.events[stop].recorded - *h.events[start].recorded;
        *milliseconds = std::chrono::duration<float, std::milli>(elapsed).count();
        return cudaSuccess;
    });
    if (error == cudaSuccess) tell(&Observer::timed, stop);
    return error;
}

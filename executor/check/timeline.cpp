#include "executor/check/timeline.h"

#include <algorithm>
#include <map>

namespace cuda_host::watched {
namespace {

// For each stream, the number of its last operation that is known to be over.
struct Over {
    std::map<unsigned, uint64_t> in_stream;

    bool has(const Operation& operation) const {
        const auto found = in_stream.find(operation.stream);
        return found != in_stream.end() && found->second >= operation.number;
    }
    void add(const Over& other) {
        for (const auto& [stream, number] : other.in_stream)
            in_stream[stream] = std::max(in_stream[stream], number);
    }
};

struct Stream {
    unsigned number;
    bool waits_for_default;
    Over over;  // once all that is queued in it has run
};

struct Timeline {
    std::map<cudaStream_t, Stream> streams;
    std::map<cudaEvent_t, Over> events;
    Over for_host;
    Over before_default;  // what the default stream's next operation waits for
    const Over* for_last_operation = &for_host;
};

Timeline& timeline() { return immortal<Timeline>(); }

bool is_default(cudaStream_t stream) { return !stream || stream == cudaStreamLegacy; }

Stream& stream_of(cudaStream_t handle) {
    auto& streams = timeline().streams;
    return streams
        .try_emplace(is_default(handle) ? nullptr : handle, Stream{unsigned(streams.size()), true, {}})
        .first->second;
}

// A stream's next step follows what the host has seen. The default stream and ordinary ones take turns.
Stream& caught_up(cudaStream_t handle) {
    Stream& stream = stream_of(handle);
    stream.over.add(timeline().for_host);
    if (is_default(handle)) {
        stream.over.add(timeline().before_default);
    } else if (stream.waits_for_default) {
        stream.over.add(stream_of(nullptr).over);
    }
    return stream;
}

void drop_waited_uses(Page& page) {
    const auto is_over = [](const Use& use) { return timeline().for_host.has(use.operation); };
    page.uses.erase(std::remove_if(page.uses.begin(), page.uses.end(), is_over), page.uses.end());
}

const char* noun(const Operation& operation) { return operation.kernel ? "kernel" : "copy"; }

size_t element_size(const Region& region) { return region.largest_write ? region.largest_write : 1; }

void report_between_streams(const Region& region, size_t offset, const Use& later, const Use& earlier) {
    if (!is_first("race", later.place, earlier.place)) return;
    const size_t size = element_size(region);
    const std::string what = size > 1 ? region.element(region.start + offset / size * size, size)
                                      : text("byte %zu of ", offset) + region.title();
    Finding finding{
        "race",
        "race between streams",
        later.place,
        text("this %s %s ", noun(later.operation), verb(later.access)) + what,
        {{earlier.place, text("a %s in another stream %s it here, and nothing orders the two",
                              noun(earlier.operation), verb(earlier.access))}},
        "Use one stream for both, or make the later one wait with cudaEventRecord and cudaStreamWaitEvent."};
    for (const Use* use : {&earlier, &later}) {
        if (use->operation.kernel)
            finding.notes.push_back({use->operation.place, use == &later
                                                               ? "the later kernel is launched here"
                                                               : "the earlier kernel is launched here"});
    }
    finding.kernel = later.operation.kernel ? later.operation.kernel : earlier.operation.kernel;
    if (!later.operation.kernel) finding.facts = by_host;
    report(finding);
}

}  // namespace

void add_stream(cudaStream_t stream, bool waits_for_default_stream) {
    stream_of(stream).waits_for_default = waits_for_default_stream;
}

void follow(const Wait& wait) {
    Timeline& all = timeline();
    switch (wait.type) {
        case Wait::host_for_device:
            for (const auto& [handle, stream] : all.streams) all.for_host.add(stream.over);
            break;
        case Wait::host_for_stream: all.for_host.add(caught_up(wait.stream).over); break;
        case Wait::host_for_event: all.for_host.add(all.events[wait.event]); break;
        case Wait::stream_for_event: stream_of(wait.stream).over.add(all.events[wait.event]); break;
        case Wait::event_for_stream: all.events[wait.event] = caught_up(wait.stream).over; break;
    }
    if (wait.type == Wait::stream_for_event && stream_of(wait.stream).waits_for_default)
        all.before_default.add(all.events[wait.event]);
}

Operation issue(cudaStream_t handle, Place place, unsigned kernel) {
    Stream& stream = caught_up(handle);
    stream.over.in_stream[stream.number] = moment.operation;
    if (stream.waits_for_default) timeline().before_default.add(stream.over);
    timeline().for_last_operation = &stream.over;
    return {stream.number, moment.operation, place, kernel};
}

void add_use(Region& region, size_t page_offset, const Use& use, bool keep) {
    Page& page = page_at(region, page_offset);
    drop_waited_uses(page);
    for (size_t i = page.uses.size(); i-- > 0;) {
        Use& earlier = page.uses[i];
        if (earlier.operation.number == use.operation.number) continue;
        if (!timeline().for_last_operation->has(earlier.operation)) {
            const size_t byte =
                conflict(earlier.access, use.access) ? earlier.bytes.first_in_common(use.bytes) : page_bytes;
            if (byte < page_bytes) report_between_streams(region, page_offset + byte, use, earlier);
        } else if ((use.access == Access::write || use.access == earlier.access) &&
                   !earlier.bytes.remove(use.bytes)) {
            // Whatever would race with the earlier use races with this one.
            earlier = page.uses.back();
            page.uses.pop_back();
        }
    }
    if (keep) page.uses.push_back(use);
}

void check_host_access(Region& region, const void* instruction, uintptr_t address, size_t bytes,
                       Access access) {
    each_page(region, address - region.start, bytes, [&](Page& page, size_t, size_t offset, size_t count) {
        drop_waited_uses(page);
        for (const Use& use : page.uses) {
            if (!conflict(use.access, access) || !use.bytes.count_in(offset, count)) continue;
            if (!is_first("race", uintptr_t(instruction), use.place)) continue;
            const char* what = noun(use.operation);
            Finding finding{"race",
                            text("the host does not wait for this %s", what),
                            use.operation.place,
                            text("the %s may still be running, and it %s ", what, verb(use.access)) +
                                region.element(address, bytes),
                            {{here(), text("the host %s it here", verb(access))}},
                            "Launches and async copies return at once. Call cudaDeviceSynchronize() or "
                            "cudaStreamSynchronize() before the host touches the memory."};
            if (use.operation.kernel)
                finding.notes.push_back({use.place, text("the kernel %s it here", verb(use.access))});
            finding.kernel = use.operation.kernel;
            finding.facts = by_host;
            report(finding);
        }
    });
}

}  // namespace cuda_host::watched

// The checker as an observer of the runtime: it turns allocations, launches and copies into work for the
// other files here. docs/check.md says what is found, and how.
#include <cstdlib>
#include <cstring>
#include <map>

#include "executor/check/crashes.h"
#include "executor/check/timeline.h"
#include "executor/check/unwritten.h"
#include "executor/watch/threads.h"

namespace cuda_host::watched {
namespace {

struct LaunchSite {
    Place place;
    unsigned kernel;
};

// Each launch in the source has a start_threads of its own.
LaunchSite launch_site(const KernelCall& call) {
    auto& known = immortal<std::map<std::pair<void (*)(const void*), const void*>, LaunchSite>>();
    const auto [found, is_new] = known.try_emplace({call.start_threads, call.kernel});
    if (is_new) {
        found->second = {here(), unsigned(known.size())};
        write_record({"kernel", std::to_string(known.size()), call.name, in_file(call.kernel),
                      std::to_string(found->second.place)});
    }
    return found->second;
}

Region* live_region_at(const void* pointer) {
    Region* region = region_at(uintptr_t(pointer));
    return region && !region->freed && region->holds(uintptr_t(pointer)) ? region : nullptr;
}

bool is_device(const Region* region) { return region && region->is_device_only(); }

// The host waits for a copy that it could see the end of, unless that is async and its memory is pinned.
bool host_waits(const Copy& copy, const Region* to, const Region* from) {
    if (copy.async) return !to;
    return !is_device(to) || (copy.from && !is_device(from));
}

class Checker : public Observer {
    void allocated(void* start, size_t bytes, Kind kind) override {
        const Lock lock(watch_mutex);
        if (kind == Kind::registered && !live_region_at(start))
            add_region({uintptr_t(start), bytes}, Space::pinned, nullptr);
    }

    void freeing(void* start, Kind kind) override {
        const Lock lock(watch_mutex);
        follow({Wait::host_for_device});
        Region* region = live_region_at(start);
        if (kind == Kind::registered && region && !region->name && !arena.holds(region->start))
            remove_region(*region);
    }

    void handed_out(const void* symbol) override {
        const Lock lock(watch_mutex);
        if (Region* region = live_region_at(symbol)) region->handed_out = true;
    }

    bool launching(KernelCall& call) override {
        watch_mutex.lock();
        const LaunchSite site = launch_site(call);
        launch_ = issue(call.shape.stream, site.place, site.kernel);
        moment.kernel = site.kernel;
        running_launch = &call;
        running().place = site.place;
        running().pointers = pointers_among(call);
        running().static_shared_bytes = 0;
        static __thread Span own_thread_locals;
        if (own_thread_locals.bytes == 0) own_thread_locals = Image().thread_locals;
        thread_locals = own_thread_locals;
        dynamic_shared().bytes = call.shape.shared_bytes;
        begin_order();
        begin_threads();
        return true;
    }

    void launched(const KernelCall&) override {
        settle_last_write();
        stack_top = 0;
        for (const auto& [region, offset] : touched_pages()) {
            Page& page = region->page_at(offset);
            for (const Use& use : page.sum_up(launch_)) {
                if (region->space == Space::shared) break;
                if (changes(use.access)) page.mark_written(use.bytes);
                add_use(*region, offset, use);
            }
        }
        for (Region* region : running().regions) close_region(*region);
        for (Site* site : running().sites) site->span = {}, site->region = nullptr;
        touched_pages().clear();
        running().regions.clear();
        running().sites.clear();
        running_launch = nullptr;
        moment.kernel = 0;
        watch_mutex.unlock();
    }

    void stopping(cudaError_t error, const char* reason) override {
        if (error == cudaErrorNotSupported) needs_gpu("it launches a kernel from a kernel, at " + at(here()));
        excuse_outputs(running().pointers);
        const Place place = here();
        if (!is_first("stop", place)) return;
        if (strstr(reason, "lane")) {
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

    void copying(const Copy& copy) override {
        watch_mutex.lock();
        Region *to = live_region_at(copy.to), *from = live_region_at(copy.from);
        const Operation operation = issue(copy.stream, here(), 0);
        const bool waits = host_waits(copy, to, from);
        const auto use = [&](Region* region, const void* start, size_t pitch, Access access) {
            if (!region) return check_unknown_side(start, access, operation.place);
            open_region(*region);
            for (size_t row = 0; row < copy.rows; ++row) {
                const size_t offset = uintptr_t(start) - region->start + row * pitch;
                if (!region->holds(region->start + offset, copy.row_bytes)) return;
                each_page(*region, offset, copy.row_bytes,
                          [&](Page&, size_t page_start, size_t in_page, size_t count) {
                              add_use(*region, page_start,
                                      {operation, access, operation.place, {in_page, count}}, !waits);
                          });
            }
        };
        use(from, copy.from, copy.from_pitch, Access::read);
        use(to, copy.to, copy.to_pitch, Access::write);
        const auto fitting = [&](Region* region, const void* start, size_t pitch) {
            return region && region->holds(uintptr_t(start), (copy.rows - 1) * pitch + copy.row_bytes)
                       ? region
                       : nullptr;
        };
        copy_writtenness(copy, fitting(to, copy.to, copy.to_pitch), fitting(from, copy.from, copy.from_pitch),
                         operation.place);
        if (waits) follow({Wait::host_for_stream, copy.stream});
    }

    void copied(const Copy& copy) override {
        for (const void* side : {copy.from, static_cast<const void*>(copy.to)}) {
            if (Region* region = live_region_at(side)) close_region(*region);
        }
        watch_mutex.unlock();
    }

    void refused(const Refusal& refusal) override {
        const Lock lock(watch_mutex);
        const LaunchSite site = refusal.launch ? launch_site(*refusal.launch) : LaunchSite{here(), 0};
        excuse_outputs(refusal.launch ? pointers_among(*refusal.launch)
                                      : std::vector{uintptr_t(refusal.target)});
        if (!is_first("refused", site.place)) return;
        const bool is_copy = !strcmp(refusal.call, "copy") || !strcmp(refusal.call, "cudaMemset");
        Finding finding{refusal.launch ? "refused-launch"
                        : is_copy      ? "refused-copy"
                                       : "refused-call",
                        text("refused %s", refusal.call),
                        site.place,
                        refusal.why,
                        {},
                        refusal.advice};
        finding.kernel = site.kernel;
        if (const Region* region = region_at(uintptr_t(refusal.address)); region && region->freed) {
            finding.notes.push_back({region->freed, "the memory is freed here"});
            finding.advice = "Free memory once, after its last use.";
        } else if (region) {
            finding.notes.push_back(
                {region->made, text("the memory is allocated here, with %zu bytes", region->bytes)});
        }
        report(finding);
    }

    void stream_created(cudaStream_t stream, bool waits_for_default_stream) override {
        const Lock lock(watch_mutex);
        add_stream(stream, waits_for_default_stream);
    }
    void waited(const Wait& wait) override {
        const Lock lock(watch_mutex);
        follow(wait);
    }
    // A callback may tell the host that its stream has come this far, in ways that are not seen here.
    void calling_back(cudaStream_t stream) override { waited({Wait::host_for_stream, stream}); }

    // The runtime takes what it does not know for ordinary host memory, and any variable for a symbol.
    static void check_unknown_side(const void* start, Access access, Place place) {
        if (arena.holds(uintptr_t(start)))
            return host_access(reinterpret_cast<void*>(uintptr_t(place)), uintptr_t(start), 1, access);
        if (!allocation_from(start) || Image().thread_locals.holds(uintptr_t(start)) ||
            !is_first("refused", place))
            return;
        report({"refused-copy",
                "refused copy",
                place,
                "its symbol is no __device__ or __constant__ variable",
                {},
                "For memory from cudaMalloc, use cudaMemcpy."});
    }

    // Each host thread has a buffer for `extern __shared__`.
    static Region& dynamic_shared() {
        static __thread Region* region;
        if (!region)
            region =
                &add_region({uintptr_t(dynamic_shared_memory()), max_shared_bytes}, Space::shared, nullptr);
        return *region;
    }

    Operation launch_{};
};

// Before the program's own static objects, which may allocate.
[[gnu::constructor(101)]] void start_checking(int, char** arguments) {
    open_log(arguments);
    setenv("CUDA_LABS_HOST_THREADS", "1", 1);
    heap = &watched_heap;
    observers().insert(observers().begin(), new Checker);  // the others rely on `moment`
    catch_signals();
    atexit(write_counts);
}

}  // namespace
}  // namespace cuda_host::watched

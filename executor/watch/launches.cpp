#include "executor/watch/launches.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <tuple>

#include "executor/watch/threads.h"

namespace cuda_host::watched {
namespace {

constexpr size_t largest_gpu_bytes = size_t(80) << 30;

class Launches : public Observer {
    void allocated(void* start, size_t bytes, Kind kind) override {
        const Lock lock(watch_mutex);
        if (kind == Kind::registered && !live_region_at(start))
            add_region({uintptr_t(start), bytes}, Space::pinned, nullptr);
    }

    // The program would take the null pointer for its own mistake.
    void out_of_memory(size_t bytes) override {
        if (bytes > largest_gpu_bytes) return;
        const Lock lock(watch_mutex);
        needs_gpu(text("this machine has no room for the %zu bytes that are allocated at ", bytes) +
                  at(here()) + ", but a smaller input would do");
    }

    void freeing(void* start, Kind kind) override {
        const Lock lock(watch_mutex);
        Region* region = live_region_at(start);
        if (kind == Kind::registered && region && !region->name && !arena.holds(region->start))
            remove_region(*region);
    }

    void handed_out(const void* symbol) override {
        const Lock lock(watch_mutex);
        if (Region* region = live_region_at(symbol)) region->handed_out = true;
    }

    void launching(const KernelCall& call) override {
        watch_mutex.lock();
        const LaunchSite site = launch_site(call);
        moment = {moment.operation + 1, site.kernel};
        running().call = &call;
        ++running().number;
        running().place = site.place;
        running().pointers = pointers_among(call);
        running().is_cut_short = false;
        algorithm_call = call.shape.kind == Shape::algorithm ? site.place : 0;
        lacks_names = true;
        begin_threads();
    }

    void launched(const KernelCall&) override {
        stack_top = 0;
        for (Site* site : running().sites) {
            site->span = {};
            site->region = nullptr;
        }
        running().sites.clear();
        running().regions.clear();
        array_names().clear();
        running().call = nullptr;
        algorithm_call = 0;
        moment.kernel = 0;
        watch_mutex.unlock();
    }

    void stopping(Stop, cudaError_t error, const char*) override {
        if (error == cudaErrorNotSupported) needs_gpu("it launches a kernel from a kernel, at " + at(here()));
    }

    void lacking(const char* what) override {
        const Lock lock(watch_mutex);
        needs_gpu(std::string(what) + ", at " + at(here()));
    }

    void copying(const Copy&) override {
        watch_mutex.lock();
        ++moment.operation;
    }
    void copied(const Copy&) override { watch_mutex.unlock(); }
};

// Constants that the host has not passed, and the launch's own copies of its arguments, which a `const T&`
// may name.
std::optional<Span> harmless_span(const Site& site, uintptr_t address) {
    if (site.region && is_near(*site.region, address - site.region->start)) return std::nullopt;
    bool is_passed = running().passes(address);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is called only within a launch
    for (const Argument& argument : running().call->arguments) {
        const Span copy{uintptr_t(argument.address), argument.bytes};
        if (argument.type != Argument::reference && copy.holds(address)) return copy;
        is_passed |= argument.type == Argument::pointer &&
                     address - *static_cast<const uintptr_t*>(argument.address) < near_bytes;
    }
    for (const Span& segment : image().read_only) {
        if (!segment.holds(address) || is_passed) continue;
        tell_plugins<&Plugin::read_constant>(site, address);
        return segment;
    }
    return std::nullopt;
}

}  // namespace

bool RunningLaunch::passes(uintptr_t pointer) const {
    return std::find(pointers.begin(), pointers.end(), pointer) != pointers.end();
}

void follow_launches() { observers().push_back(new Launches); }

// Each <<<...>>> in the source has a start_threads of its own. Other launches are told apart by their
// callers.
LaunchSite launch_site(const KernelCall& call) {
    auto& known = immortal<std::map<std::tuple<void (*)(const void*), const void*, Place>, LaunchSite>>();
    const Place caller = call.shape.kind == Shape::plain ? 0 : here();
    const auto [found, is_new] = known.try_emplace({call.start_threads, call.kernel, caller});
    if (is_new) {
        found->second = {here(), unsigned(known.size())};
        write_record({"kernel", std::to_string(known.size()), call.name, in_file(call.kernel),
                      std::to_string(found->second.place)});
    }
    return found->second;
}

std::vector<uintptr_t> pointers_among(const KernelCall& call) {
    std::vector<uintptr_t> pointers;
    for (const Argument& argument : call.arguments) {
        if (argument.type == Argument::reference) {
            pointers.push_back(uintptr_t(argument.address));
            continue;
        }
        for (size_t offset = 0; offset + sizeof(void*) <= argument.bytes; offset += sizeof(void*))
            memcpy(&pointers.emplace_back(), static_cast<const char*>(argument.address) + offset,
                   sizeof(void*));
    }
    return pointers;
}

bool find_span(Site& site, uintptr_t address, size_t bytes) {
    if (algorithm_call && site.span.bytes == 0) site.place = here();  // many calls share its instructions
    Region* region = region_at(address);
    std::optional<Span> span;
    if (!region || !region->holds(address)) {
        span = harmless_span(site, address);
    } else if (region->holds(address, bytes) && !region->freed) {
        span = *region;
        if (std::exchange(region->last_launch, moment.operation) != moment.operation) {
            running().regions.push_back(region);
            tell_plugins<&Plugin::entered>(*region, site);
        }
    }
    if (!span) {
        // The checker is the first plug-in. It may end the launch, so it hears of this last.
        for (size_t i = std::size(plugins); i-- > 0;) {
            if (plugins[i]) plugins[i]->strayed(site, address, bytes);
        }
        return false;
    }
    if (site.span.bytes == 0) running().sites.push_back(&site);
    site.span = *span;
    site.region = region;
    return true;
}

}  // namespace cuda_host::watched

#include "executor/check/host_races.h"

#include <map>

#include "executor/check/stream_races.h"

namespace cuda_host::watched {
namespace {

// The last plain read by this host thread of a place that a running kernel changes atomically.
struct HostsGuess {
    uintptr_t address;
    Place place;
    Operation launch;
};
__thread HostsGuess hosts_guess{};

// The last launch whose atomic or flag this host thread has looked at, by a volatile or an atomic read.
__thread uint64_t heard_launch;

void note_guess(const void* instruction, uintptr_t address, const Operation& launch) {
    struct Places : std::map<const void*, Place> {};
    Place& place = immortal<Places>()[instruction];
    if (!place) place = here();
    hosts_guess = {address, place, launch};
}

// Whether a fence of the kernel and a flag that the host has looked at may order the two.
bool may_be_handed_over(const Use& use, Access access) {
    return use.operation.has_fenced && use.operation.number == heard_launch && access != Access::atomic &&
           use.access != Access::atomic;
}

void report_early_host(const std::string& element, Access access, const Use& use) {
    const char* what = noun(use.operation);
    Finding finding{"race",
                    text("the host does not wait for this %s", what),
                    use.operation.place,
                    text("the %s may still be running, and it %s ", what, verb(use.access)) + element,
                    {{here(), text("the host %s it here", verb(access))}},
                    "Launches and async copies return at once. Call cudaDeviceSynchronize() or "
                    "cudaStreamSynchronize() before the host touches the memory."};
    if (use.operation.kernel)
        finding.notes.push_back({use.place, text("the kernel %s it here", verb(use.access))});
    if (const Place wait = idle_wait_after(use.operation)) {
        finding.notes.push_back({wait, "this waits for another stream, which has nothing to do"});
        finding.advice =
            "A wait for a stream covers only the work in that stream. Name the same stream in "
            "both places, or call cudaDeviceSynchronize().";
    }
    finding.kernel = use.operation.kernel;
    finding.facts = by_host;
    // On either side, a plain read may turn out to start a loop of compare-and-swap.
    if (access == Access::read && use.access == Access::atomic) finding.unless = hosts_guess.place;
    if (access == Access::atomic && use.access == Access::read) finding.unless = use.place;
    if (may_be_handed_over(use, access)) {
        finding.facts |= may_be_right;
        finding.advice =
            "The host has looked at a flag or a counter of this kernel, and the checker cannot tell whether "
            "that orders the two. It does if the kernel sets it after __threadfence_system(), and the host "
            "waits for it. Otherwise call cudaDeviceSynchronize() first.";
    }
    report(finding);
}

void report_atomic_for_device(const std::string& element, const Use& use) {
    Finding finding{"race",
                    "this atomic does not reach the host",
                    use.place,
                    "the kernel may still be running, and it atomically changes " + element,
                    {{here(), "the host atomically changes it here"}},
                    "Only an atomic that ends in _system, such as atomicAdd_system, is atomic for the host "
                    "too. Use that, or call cudaDeviceSynchronize() before the host touches the memory."};
    finding.kernel = use.operation.kernel;
    finding.facts = by_host;
    report(finding);
}

}  // namespace

void check_host_access(Region& region, const void* instruction, uintptr_t address, size_t bytes,
                       Access access) {
    each_page(region, address - region.start, bytes, [&](Page& page, size_t, size_t offset, size_t count) {
        drop_waited_uses(page);
        for (const Use& use : page.uses) {
            if (!use.bytes.count_in(offset, count)) continue;
            if (use.access == Access::atomic) {
                if (access == Access::read) note_guess(instruction, address, use.operation);
                if (access == Access::poll) heard_launch = use.operation.number;
            }
            const bool is_out_of_reach = access == Access::atomic && use.reach != Reach::system;
            if (!is_out_of_reach && !conflict(use.access, access)) continue;
            const char* const kind = may_be_handed_over(use, access) ? "doubtful race" : "race";
            if (!is_first(kind, uintptr_t(instruction), use.place)) continue;
            if (is_out_of_reach) {
                report_atomic_for_device(region.element(address, bytes), use);
            } else {
                report_early_host(region.element(address, bytes), access, use);
            }
        }
    });
}

void excuse_hosts_guess(uintptr_t address) {
    if (address == hosts_guess.address && !host_has_waited_for(hosts_guess.launch)) excuse(hosts_guess.place);
}

}  // namespace cuda_host::watched

#include "executor/check/refusals.h"

#include "executor/runtime/errors.h"
#include "executor/runtime/limits.h"

namespace cuda_host::watched {
namespace {

// A thread has at most 255 registers, and a block 65,536.
constexpr unsigned threads_that_always_fit = 256;

const char* kind_of(const Refusal& refusal) {
    if (refusal.launch) return "refused-launch";
    return refusal.is_copy ? "refused-copy" : "refused-call";
}

}  // namespace

void report_refusal(const Refusal& refusal) {
    const LaunchSite site = refusal.launch ? launch_site(*refusal.launch) : LaunchSite{here(), 0};
    excuse_outputs(refusal.launch ? pointers_among(*refusal.launch) : std::vector{uintptr_t(refusal.target)});
    if (!is_first("refused", site.place)) return;
    Finding finding{kind_of(refusal), text("refused %s", refusal.call), site.place, refusal.why, {},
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

void note_large_block(dim3 size) {
    const unsigned threads = size.x * size.y * size.z;
    if (threads <= threads_that_always_fit || !is_first("large-block", moment.kernel, threads)) return;
    write_record({"large-block", std::to_string(moment.kernel), std::to_string(threads),
                  std::to_string(moment.operation)});
}

void check_shared_bytes() {
    size_t fixed = 0;
    for (const Region* region : running().regions) {
        if (region->space == Space::shared && region->name) fixed += region->bytes;
    }
    const size_t sized = running().call->shape.shared_bytes;
    const size_t limit = fixed <= default_shared_bytes && opted_in_shared(running().call->kernel)
                             ? max_shared_bytes
                             : default_shared_bytes;
    if (fixed + sized <= limit) return;
    refuse(cudaErrorInvalidValue,
           {"launch",
            text("it needs %zu bytes of shared memory (%zu static and %zu dynamic), and the limit is %zu",
                 fixed + sized, fixed, sized, limit),
            "Use smaller tiles. cudaFuncSetAttribute raises the limit, but only for dynamic shared memory.",
            running().call});
    give_up_launch();
}

void check_launch_bounds(unsigned most_threads, unsigned, unsigned) {
    const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
    if (threads <= most_threads) return;
    refuse(
        cudaErrorInvalidValue,
        {"launch",
         text("its block has %u threads, and the kernel's __launch_bounds__ allow %u", threads, most_threads),
         "Use a smaller block, or raise the bound.", running().call});
    give_up_launch();
}

}  // namespace cuda_host::watched

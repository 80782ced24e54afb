// The launch that is running, and the memory that it may touch.
#pragma once

#include "executor/watch/plugin.h"

namespace cuda_host::watched {

struct RunningLaunch {
    const KernelCall* call = nullptr;
    uint64_t number = 0;  // from 1
    Place place = 0;
    std::vector<uintptr_t> pointers;  // each word of the arguments that may be one
    std::vector<Region*> regions;     // that it has touched
    std::vector<Site*> sites;         // likewise
    bool is_cut_short = false;        // a plug-in has ended one of its blocks

    bool passes(uintptr_t pointer) const;
};
inline RunningLaunch& running() { return immortal<RunningLaunch>(); }

// Keeps running(), `moment` and the regions up to date. It comes before all plug-ins, which rely on those.
void follow_launches();

struct LaunchSite {
    Place place;
    unsigned kernel;  // its number in the log
};
LaunchSite launch_site(const KernelCall& call);

std::vector<uintptr_t> pointers_among(const KernelCall& call);

// For an access outside the site's span. Gives the site a new one, or tells of a stray and returns false.
bool find_span(Site& site, uintptr_t address, size_t bytes);

}  // namespace cuda_host::watched

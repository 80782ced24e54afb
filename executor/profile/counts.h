// What the warps of one kernel have asked for, by instruction and by basic block.
#pragma once

#include <map>

#include "executor/profile/elements.h"
#include "executor/profile/warp.h"
#include "executor/watch/plugin.h"

namespace cuda_host::watched {

// Of one instruction in one array.
struct SiteCounts {
    const Region* region;  // a later one takes its place once it is freed
    uint64_t requests = 0, lanes = 0;
    uint64_t cost = 0, fewest = 0;  // sectors or wavefronts; for atomics, lanes and their different addresses
    uint64_t first_uses = 0;        // of elements that the launch had not yet loaded, or updated by an atomic
    uint64_t repeats = 0;           // requests like the same warp's last one here

    // Of the request that wastes most.
    unsigned waste = 0, bytes = 0;
    ptrdiff_t stride = 0;
    bool stride_varies = false;  // among the requests to shared memory that waste any

    uint64_t last_turn = 0;
    uintptr_t last_address = 0;
};

struct BlockCounts {
    uint64_t warps = 0, lanes = 0;
    std::vector<std::pair<unsigned, uint64_t>> idle_lanes;  // by the block that ends in the branch
};

inline unsigned count_lanes(unsigned lanes) { return lanes == ~0u ? warpSize : __builtin_popcount(lanes); }

// It listens to Warp::play.
struct KernelCounts {
    FlowGraph flow;
    std::vector<std::vector<SiteCounts>> at_site;
    std::vector<BlockCounts> at_block;
    std::map<std::string, uint64_t> launches;  // by their shape
    bool was_cut = false;                      // a path was too long to be held

    Elements loaded, updated;  // by the running launch
    uint64_t turn = 0;         // counts the warps that were played
    unsigned warp = 0;         // the one that is being played, in its block

    void entered(unsigned block, unsigned lanes) {
        if (block >= at_block.size()) at_block.resize(block + 1);
        ++at_block[block].warps;
        at_block[block].lanes += count_lanes(lanes);
    }

    void idled(unsigned block, unsigned branch, unsigned lanes) {
        auto& idle = at_block[block].idle_lanes;
        auto same =
            std::find_if(idle.begin(), idle.end(), [=](const auto& one) { return one.first == branch; });
        if (same == idle.end()) same = idle.insert(same, {branch, 0});
        same->second += count_lanes(lanes);
    }

    void requested(Step step, const Request& request) {
        if (step.space() == Space::constant) return;
        const Site& site = *sites()[step.site()];
        SiteCounts& counts = counts_at(site, request.first_address());
        const unsigned lanes = count_lanes(request.lanes);
        const bool is_load = !changes(site.access);
        if (site.access == Access::atomic) {
            const Runs runs(request);
            counts.first_uses += updated.add(runs, request.bytes);
            return add(site, counts, request, lanes, runs.elements());
        }
        if (step.space() == Space::shared) {
            const unsigned cost = request.wavefronts(is_load), fewest = request.fewest_wavefronts(is_load);
            if (cost > fewest && counts.waste > 0 && !counts.stride_varies) {
                const ptrdiff_t stride = request.stride();
                counts.stride_varies = stride != counts.stride && stride != Request::irregular;
            }
            return add(site, counts, request, cost, fewest);
        }
        const Runs runs(request);
        if (is_load) counts.first_uses += loaded.add(runs, request.bytes);
        add(site, counts, request, runs.sectors(), runs.fewest_sectors());
    }

  private:
    static constexpr size_t most_arrays = 8;  // that are told apart at one instruction

    SiteCounts& counts_at(const Site& site, uintptr_t address) {
        if (site.number >= at_site.size()) at_site.resize(site.number + 1);
        std::vector<SiteCounts>& arrays = at_site[site.number];
        for (SiteCounts& counts : arrays) {
            if (counts.region->holds(address) && !counts.region->freed) return counts;
        }
        const Region* region = region_at(address);
        for (SiteCounts& counts : arrays) {
            const bool may_go = counts.region->freed || arrays.size() >= most_arrays;
            if (!may_go || counts.region->space != region->space) continue;
            counts.region = region;
            return counts;
        }
        return arrays.emplace_back(SiteCounts{region});
    }

    void add(const Site& site, SiteCounts& counts, const Request& request, unsigned cost,
             unsigned fewest) const {
        tell_plugins<&Plugin::requested>(WarpRequest{site, request, warp, cost, fewest});
        if (counts.requests++ == 0 || cost - fewest > counts.waste) {
            counts.waste = cost - fewest;
            counts.bytes = request.bytes;
            counts.stride = request.stride();
        }
        counts.lanes += count_lanes(request.lanes);
        counts.cost += cost;
        counts.fewest += fewest;
        counts.repeats += counts.last_turn == turn && counts.last_address == request.first_address();
        counts.last_turn = turn;
        counts.last_address = request.first_address();
    }
};

}  // namespace cuda_host::watched

// As much of one launch as a page can show: whole threads at first, then only their stores, and then nothing.
#pragma once

#include <algorithm>
#include <map>

#include "executor/profile/requests.h"
#include "executor/trace/records.h"
#include "executor/watch/launches.h"

namespace cuda_host::watched::trace {

constexpr ptrdiff_t page_steps = 50000, page_stores = 20000;

class PageWriter {
  public:
    bool has_room() const { return stores_left_ > 0; }
    bool has_all_stores() const { return has_room() && !lacks_steps_; }

    void write_block(uint3 block, const std::vector<ThreadSteps>& threads) {
        for (unsigned thread = 0; thread < threads.size() && has_room(); ++thread) {
            lacks_steps_ |= threads[thread].left_out > 0;
            const auto steps = ptrdiff_t(threads[thread].steps.size());
            const bool stores_only = steps > steps_left_;
            ptrdiff_t& left = stores_only ? stores_left_ : steps_left_;
            const Kept kept = stores_only ? Kept::global_stores : Kept::all;
            // A thread takes room on the page even if it stores nothing.
            if (steps > 0)
                left -= std::max<ptrdiff_t>(1, ptrdiff_t(write_thread(block, thread, threads[thread], kept)));
        }
    }

    // Of each instruction it keeps the first request that wastes most, and among those has most lanes.
    void add_request(uint3 block, const WarpRequest& one) {
        const Region* region = region_at(one.request.first_address());
        const Rank rank{one.cost - one.fewest, __builtin_popcount(one.request.lanes)};
        Shown& shown = requests_[{one.site.number, region && region->space == Space::shared}];
        if (rank <= shown.rank) return;
        shown = {rank,
                 {"request", text("%zu", running().number), text("%u %u %u", block.x, block.y, block.z),
                  text("%u %u %u", one.warp, one.cost, one.fewest)}};
        for (unsigned lane = 0; lane < warpSize; ++lane) {
            const uintptr_t address = one.request.addresses[lane];
            const Step step{&one.site, region, address, one.request.bytes, changes(one.site.access)};
            shown.record.push_back(one.request.has(lane) ? spell_step(step) : "");
        }
    }

    void write_requests() const {
        for (const auto& [site, shown] : requests_) write_record(shown.record);
    }

  private:
    using Rank = std::pair<unsigned, int>;
    struct Shown {
        Rank rank;
        std::vector<std::string> record;
    };

    ptrdiff_t steps_left_ = page_steps, stores_left_ = page_stores;
    bool lacks_steps_ = false;
    std::map<std::pair<unsigned, bool>, Shown> requests_;
};

}  // namespace cuda_host::watched::trace

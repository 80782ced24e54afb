// Puts a warp together again. The executor runs its lanes one after another, so each lane's path is recorded
// up to the next barrier, and the paths are then played back side by side, as a GPU would run them.
#pragma once

#include <cstring>

#include "executor/profile/flow.h"
#include "executor/profile/requests.h"
#include "executor/watch/paths.h"

namespace cuda_host::watched {

// Numbers the basic blocks from 1, as they are first seen.
class BlockNumbers {
  public:
    unsigned of(Step step) {
        unsigned& number = numbers_[step.bits / 4];  // no call is shorter
        if (number == 0) {
            number = offsets_.size();
            offsets_.push_back(step.bits);
        }
        return number;
    }
    const void* hook(unsigned number) const {
        return reinterpret_cast<void*>(image().code.start + offsets_[number]);
    }

  private:
    std::vector<unsigned> numbers_ = std::vector<unsigned>(image().code.bytes / 4 + 1), offsets_{0};
};

class Warp {
  public:
    Path paths[warpSize];
    BlockNumbers blocks;

    // Empties the paths, and tells the listener of each step that some lanes take together:
    //     entered(block, lanes)   idled(block, branch, lanes)   requested(step, request)
    // `at` has the basic block that each lane is in, before and after.
    template <class Listener>
    void play(FlowGraph& flow, unsigned* at, Listener& listener) {
        form_groups(at);
        if (groups_.empty()) return;
        unsigned last_block = groups_[0].block, last_lanes = 0;
        for (const Group& group : groups_) last_lanes |= group.lanes;
        for (Group& group : groups_) learn_edges(group, flow, at);
        flow.put_in_order();
        for (Group& group : groups_) find_rank(group, flow);
        partings_.clear();
        while (!groups_.empty()) {
            const Group& first =
                *std::min_element(groups_.begin(), groups_.end(),
                                  [](const Group& a, const Group& b) { return a.rank < b.rank; });
            const Step step = *first.next;
            const unsigned lanes = take_step(first.rank, step, flow);
            if (step.is_access()) {
                listener.requested(step, request_);
                continue;
            }
            if (last_lanes & ~lanes) note_parting(last_block, last_lanes);
            last_block = blocks.of(step);
            last_lanes = lanes;
            listener.entered(last_block, lanes);
            blame_partings(last_block, lanes, listener);
        }
        for (Path& path : paths) path.clear();
    }

  private:
    // Lanes with the same path. Most warps have one group.
    struct Group {
        unsigned lanes, block;
        const Step *next, *end;
        size_t accesses = 0;  // so far
        unsigned rank = 0;
    };
    // These lanes were together until the branch at the end of that block.
    struct Parting {
        unsigned branch, lanes;
    };

    void form_groups(const unsigned* at) {
        for (unsigned lane = 0; lane < warpSize; ++lane) {
            const Path& path = paths[lane];
            if (path.size() == 0) continue;
            addresses_[lane] = path.addresses();
            auto same = groups_.begin();
            while (same != groups_.end() &&
                   (size_t(same->end - same->next) != path.size() || same->block != at[lane] ||
                    memcmp(same->next, path.begin(), path.size() * sizeof(Step)) != 0))
                ++same;
            if (same == groups_.end()) {
                groups_.push_back({1u << lane, at[lane], path.begin(), path.end()});
            } else {
                same->lanes |= 1u << lane;
            }
        }
    }

    void learn_edges(const Group& group, FlowGraph& flow, unsigned* at) {
        unsigned block = group.block;
        for (const Step* step = group.next; step != group.end; ++step) {
            if (step->is_access()) continue;
            const unsigned next = blocks.of(*step);
            flow.add_edge(std::exchange(block, next), next);
        }
        for (unsigned rest = group.lanes; rest; rest &= rest - 1) at[__builtin_ctz(rest)] = block;
    }

    // The accesses of the block that lanes are in come before any other block.
    void find_rank(Group& group, const FlowGraph& flow) {
        const Step step = *group.next;
        group.rank =
            step.is_access() ? step.bits << 1 >> 1 : 1u << 31 | flow.rank(group.block, blocks.of(step));
    }

    // Moves on all groups of this rank, and returns their lanes.
    unsigned take_step(unsigned rank, Step step, const FlowGraph& flow) {
        unsigned lanes = 0;
        for (size_t i = groups_.size(); i-- > 0;) {
            Group& group = groups_[i];
            if (group.rank != rank || group.next->bits != step.bits) continue;
            lanes |= group.lanes;
            if (step.is_access()) {
                gather(group.lanes, group.accesses++);
            } else {
                group.block = blocks.of(step);
            }
            if (++group.next != group.end) {
                find_rank(group, flow);
            } else {
                group = groups_.back();
                groups_.pop_back();
            }
        }
        request_.lanes = lanes;
        request_.bytes = step.bytes();
        return lanes;
    }

    void gather(unsigned lanes, size_t access) {
        if (lanes == ~0u) {
#pragma GCC unroll 32
            for (unsigned lane = 0; lane < warpSize; ++lane)
                request_.addresses[lane] = addresses_[lane][access];
            return;
        }
        for (; lanes; lanes &= lanes - 1)
            request_.addresses[__builtin_ctz(lanes)] = addresses_[__builtin_ctz(lanes)][access];
    }

    void note_parting(unsigned branch, unsigned lanes) {
        // Lanes that leave a loop turn by turn make one parting.
        if (!partings_.empty() && partings_.back().branch == branch) return;
        partings_.push_back({branch, lanes});
    }

    // Each idle lane is laid to the branch at which it last was with the lanes that run now.
    template <class Listener>
    void blame_partings(unsigned block, unsigned lanes, Listener& listener) {
        while (!partings_.empty() && (lanes & ~partings_.back().lanes || lanes == partings_.back().lanes))
            partings_.pop_back();
        for (auto parting = partings_.rbegin(); parting != partings_.rend(); ++parting) {
            listener.idled(block, parting->branch, parting->lanes & ~lanes);
            lanes |= parting->lanes;
        }
    }

    std::vector<Group> groups_;
    std::vector<Parting> partings_;  // each lies inside the one before
    const uintptr_t* addresses_[warpSize] = {};
    Request request_;
};

}  // namespace cuda_host::watched

#include "executor/check/order.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace cuda_host::watched {
namespace {

// The accesses that a fence covers: its thread's own, and those which that thread had already waited for.
struct Fenced {
    Cell own = 0, warp = 0, block = 0;

    bool is_empty() const { return !own && !warp && !block; }
};

// An atomic that follows a fence.
struct Release {
    uintptr_t address;
    Cell block_start;
    Cell made;  // the time and the thread
    Fenced for_device, for_block;
};

// The releases that somebody has heard of, by their numbers: the first n at each address.
struct Heard {
    size_t everywhere = 0;
    std::vector<std::pair<uintptr_t, size_t>> at_address;

    bool is_empty() const { return everywhere == 0 && at_address.empty(); }

    bool of(uintptr_t address, size_t number) const {
        return number < everywhere ||
               std::any_of(at_address.begin(), at_address.end(), [&](const auto& entry) {
                   return entry.first == address && number < entry.second;
               });
    }

    void add(uintptr_t address, size_t count) {
        if (of(address, count - 1)) return;
        const auto same = std::find_if(at_address.begin(), at_address.end(),
                                       [&](const auto& entry) { return entry.first == address; });
        (same == at_address.end() ? at_address.emplace_back() : *same) = {address, count};
        // A chain of flags would make this grow with the grid. Merging may hide a race, and invents none.
        if (at_address.size() > 16) {
            for (const auto& entry : at_address) everywhere = std::max(everywhere, entry.second);
            at_address.clear();
        }
    }

    void add(const Heard& other) {
        everywhere = std::max(everywhere, other.everywhere);
        for (const auto& [address, count] : other.at_address) add(address, count);
    }
};

// The fences of one scope in the running block. A barrier or a meeting after a fence lets any of its threads
// release what was done before it.
struct Fences {
    Fenced of_thread[max_block_threads];
    Cell in_warp[max_block_threads / warpSize], before_meeting[max_block_threads / warpSize];
    Cell in_block, before_barrier;

    Fenced covered() const {
        const Fenced& own = of_thread[running_thread()];
        const auto recent = [](Cell time) { return time > times.block_start ? time : 0; };
        return {recent(own.own), recent(std::max(own.warp, before_meeting[running_thread() / warpSize])),
                recent(std::max(own.block, before_barrier))};
    }
};

Fences device_fences, block_fences;
Cell lane_met[max_block_threads][warpSize];  // when each thread last heard from each lane of its warp

struct Order {
    std::vector<Cell> block_starts;
    std::vector<Release> releases;
    std::unordered_map<uintptr_t, Heard> at_address;
    Heard by_block;
    std::map<unsigned, Heard> by_thread;
};

Order& order() { return immortal<Order>(); }

Cell move_time_on() {
    times.now += Cell(1) << time_shift;
    return times.now >> time_shift << time_shift;
}

size_t block_of(Cell cell) {
    const std::vector<Cell>& starts = order().block_starts;
    return std::upper_bound(starts.begin(), starts.end(), cell) - starts.begin() - 1;
}

uint3 index_in(size_t number, dim3 size) {
    return {unsigned(number % size.x), unsigned(number / size.x % size.y),
            unsigned(number / size.x / size.y)};
}

bool is_released(Cell cell) {
    const Order& all = order();
    const auto own = all.by_thread.find(running_thread());
    const Cell block_start = all.block_starts[block_of(cell)];
    const auto end =
        std::partition_point(all.releases.begin(), all.releases.end(),
                             [&](const Release& release) { return release.block_start <= block_start; });
    for (size_t number = end - all.releases.begin(); number-- > 0;) {
        const Release& release = all.releases[number];
        if (release.block_start != block_start) break;
        const Fenced& fenced = block_start == times.block_start ? release.for_block : release.for_device;
        const bool is_the_atomic =
            cell - site_number(cell) == release.made && site_of(cell).access == Access::atomic;
        const bool covered =
            is_the_atomic || cell < fenced.block ||
            (thread_of(cell) / warpSize == thread_of(release.made) / warpSize && cell < fenced.warp) ||
            (thread_of(cell) == thread_of(release.made) && cell < fenced.own);
        if (covered && (all.by_block.of(release.address, number) ||
                        (own != all.by_thread.end() && own->second.of(release.address, number))))
            return true;
    }
    return false;
}

template <class Visit>
void each_lane(unsigned lanes, Visit visit) {
    for (; lanes; lanes &= lanes - 1) visit(running_thread() / warpSize * warpSize + __builtin_ctz(lanes));
}

}  // namespace

bool is_otherwise_before(Cell cell) {
    const unsigned other = thread_of(cell), own = running_thread();
    if (cell >= times.block_start && other / warpSize == own / warpSize &&
        cell < lane_met[own][other % warpSize])
        return true;
    return has_acquired() && is_released(cell);
}

void begin_order() {
    order().block_starts.clear();
    order().releases.clear();
    if (!order().at_address.empty()) order().at_address = {};
}

void begin_block() {
    times.block_start = times.last_barrier = order().block_starts.emplace_back(move_time_on());
    order().by_block = {};
    order().by_thread.clear();
}

void pass_barrier() {
    const Cell previous = std::exchange(times.last_barrier, move_time_on());
    for (Fences* fences : {&device_fences, &block_fences}) {
        if (fences->in_block > previous) fences->before_barrier = times.last_barrier;
    }
    for (const auto& [thread, heard] : order().by_thread) order().by_block.add(heard);
    order().by_thread.clear();
}

void pass_meeting(unsigned mask, unsigned lanes) {
    const unsigned warp = running_thread() / warpSize;
    const Cell time = move_time_on();
    if (mask == ~0u) {
        times.last_meeting[warp] = time;
    } else {
        Cell together[warpSize] = {};
        each_lane(lanes, [&](unsigned thread) {
            for (int lane = 0; lane < warpSize; ++lane)
                together[lane] = lanes >> lane & 1 ? time : std::max(together[lane], lane_met[thread][lane]);
        });
        each_lane(lanes, [&](unsigned thread) { std::copy_n(together, warpSize, lane_met[thread]); });
    }
    for (Fences* fences : {&device_fences, &block_fences}) {
        if (fences->in_warp[warp] > fences->before_meeting[warp] && fences->in_warp[warp] > times.block_start)
            fences->before_meeting[warp] = time;
    }
    if (order().by_thread.empty()) return;
    Heard together;
    each_lane(lanes, [&](unsigned thread) { together.add(order().by_thread[thread]); });
    each_lane(lanes, [&](unsigned thread) { order().by_thread[thread] = together; });
}

void pass_fence(bool only_for_block) {
    const unsigned thread = running_thread(), warp = thread / warpSize;
    const Cell time = move_time_on();
    const Cell met_lanes = std::max(times.last_meeting[warp], lane_met[thread][thread % warpSize]);
    for (Fences* fences : {&device_fences, &block_fences}) {
        if (only_for_block && fences == &device_fences) continue;
        fences->of_thread[thread] = {time, met_lanes, times.last_barrier};
        fences->in_warp[warp] = fences->in_block = time;
    }
}

bool has_fenced() { return block_fences.in_block > times.block_start && !block_fences.covered().is_empty(); }

void release(uintptr_t address) {
    Order& all = order();
    if (!has_fenced() && !has_acquired()) return;
    Heard& there = all.at_address[address];
    there.add(all.by_block);
    if (const auto own = all.by_thread.find(running_thread()); own != all.by_thread.end())
        there.add(own->second);
    if (!has_fenced()) return;
    all.releases.push_back(
        {address, times.block_start, times.now, device_fences.covered(), block_fences.covered()});
    there.add(address, all.releases.size());
}

void acquire(uintptr_t address) {
    Order& all = order();
    if (all.releases.empty()) return;
    if (const auto there = all.at_address.find(address); there != all.at_address.end())
        all.by_thread[running_thread()].add(there->second);
}

bool has_acquired() { return !order().by_thread.empty() || !order().by_block.is_empty(); }

std::string maker_of(Cell cell) {
    return name_thread(index_in(thread_of(cell), blockDim), index_in(block_of(cell), gridDim));
}

}  // namespace cuda_host::watched

#include "executor/runtime/ways.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "executor/runtime/limits.h"
#include "executor/runtime/scheduler.h"

namespace cuda_host {
namespace {

__thread Way* ways;

// The warp's earliest volatile access that some lane has yet to make. No lane starts a statement beyond it.
__thread Way front;
__thread bool has_front;

Way& current_way(unsigned thread) {
    if (!ways) {
        thread_local std::vector<Way> storage(max_block_threads);
        ways = storage.data();
    }
    Way& way = ways[thread];
    if (way.block != block_serial) {
        way.block = block_serial;
        way.depth = 0;
        way.levels[0] = {};
    }
    return way;
}

Way& own_way() { return current_way(thread_number()); }
Level& innermost(Way& way) { return way.levels[std::min(way.depth, Way::most_levels)]; }
unsigned known_depth(const Way& way) { return std::min(way.depth, Way::most_levels - 1); }

template <class T>
int compare(const T& one, const T& other) {
    if (one == other) return 0;
    return one < other ? -1 : 1;
}

// Negative if `one` is behind, and 0 if both are in the same statement.
int compare_ways(const Way& one, const Way& other) {
    const unsigned common = std::min(known_depth(one), known_depth(other));
    for (unsigned i = 0; i <= common; ++i) {
        const Level &a = one.levels[i], &b = other.levels[i];
        if (a.turn != b.turn) return compare(a.turn, b.turn);
        if (a.statement != b.statement) return compare(a.statement, b.statement);
        if (a.detours != b.detours && (i < known_depth(one) || i < known_depth(other)))
            return compare(a.detours, b.detours);
    }
    return compare(known_depth(one), known_depth(other));
}

Wish kind_of(uint64_t wish) { return Wish(wish >> 32); }

int compare_lanes(Way& one, uint64_t one_wish, Way& other, uint64_t other_wish) {
    if (const int order = compare_ways(one, other)) return order;
    if (one_wish != other_wish || kind_of(one_wish) != Wish::learn_active_lanes)
        return compare(one_wish, other_wish);
    return compare(innermost(one).detours, innermost(other).detours);
}

void hold_front(const Way& way, uint64_t wish) {
    const bool is_access = kind_of(wish) == Wish::read_volatile || kind_of(wish) == Wish::write_volatile;
    if (!is_access || (has_front && compare_ways(front, way) <= 0)) return;
    has_front = true;
    front.depth = way.depth;
    std::copy_n(way.levels, known_depth(way) + 1, front.levels);
}

}  // namespace

void (*wait_for_turn)(unsigned, uint64_t) = meet_warp;

const Way& way_of(unsigned thread) { return current_way(thread); }

unsigned first_in_source(unsigned warp, unsigned lanes, const uint64_t* wishes) {
    const auto way = [=](unsigned lane) -> Way& { return current_way(warp * warpSize + lane); };
    unsigned first = 0, leader = __builtin_ctz(lanes);
    has_front = false;
    for (; lanes; lanes &= lanes - 1) {
        const unsigned lane = __builtin_ctz(lanes);
        const int order = compare_lanes(way(lane), wishes[lane], way(leader), wishes[leader]);
        if (order < 0) std::tie(first, leader) = std::make_pair(0u, lane);
        if (order <= 0) first |= 1u << lane;
        if (order != 0 || !has_front) hold_front(way(lane), wishes[lane]);
    }
    return first;
}

void take_turn(uint64_t wish) {
    if (!has_front) hold_front(own_way(), wish);
    wait_for_turn(0, wish);
}

// A __host__ __device__ function has these marks on the host too.
namespace way {

void step(unsigned statement) noexcept {
    if (!runs_kernel) return;
    Way& way = own_way();
    innermost(way).statement = statement;
    innermost(way).detours = 0;
    if (has_front && compare_ways(front, way) < 0) take_turn(wish_at(Wish::start_statement));
}

Inside::Inside() noexcept {
    if (!runs_kernel) return;
    Way& way = own_way();
    ++way.depth;
    innermost(way) = {};
}

Inside::~Inside() {
    if (!runs_kernel) return;
    Way& way = own_way();
    --way.depth;
    ++innermost(way).detours;
}

Turn::Turn() noexcept {
    if (!runs_kernel) return;
    Level& loop = innermost(own_way());
    loop = {loop.turn + 1, 0, 0};
}

// However a lane leaves the body, it meets the others in the loop's condition.
Turn::~Turn() {
    if (!runs_kernel) return;
    Level& loop = innermost(own_way());
    loop = {loop.turn, ~0u, 0};
}

void take_first_arm(unsigned number) noexcept {
    if (runs_kernel) innermost(own_way()).detours += number << 8;
}

}  // namespace way
}  // namespace cuda_host

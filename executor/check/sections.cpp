#include "executor/check/sections.h"

#include "executor/check/volatiles.h"

namespace cuda_host::watched {
namespace {

constexpr const char* fence_the_lock =
    "An atomic orders no other access. Put __threadfence() after the lock is taken, and another before it is "
    "given up.";

void blame(const Race& race, Place place, const std::string& what, const char* advice) {
    if (is_first("lock", place)) report(race_caused_at(race, place, what, advice));
}

void check_section(const Race& race, const Section& section, Cell access) {
    const Scope scope = scope_for(race.earlier);
    const char* too_narrow = "this fence is too narrow for a lock that other blocks take too";
    if (!section.acquires_for(access, scope)) {
        if (section.narrow_fence && section.block_fence <= access) {
            blame(race, section.narrow_fence, too_narrow, widen_the_fence);
        } else {
            blame(race, site_of(section.take).place,
                  maker_of(section.take) + " takes a lock, and no fence follows before the data is used",
                  fence_the_lock);
        }
    }
    if (section.releases(access, scope)) return;
    if (section.handover.for_block.covers(access)) {
        blame(race, section.handover.narrow_fence, too_narrow, widen_the_fence);
    } else {
        blame(race, site_of(section.unlock).place,
              maker_of(section.unlock) + " gives up a lock, with no fence since the data was used",
              fence_the_lock);
    }
}

}  // namespace

// A barrier is a fence for the block. It also does for a volatile access, which no cache serves.
bool Section::acquires_for(Cell cell, Scope scope) const {
    if (cell >= for_block && (scope == Scope::block || is_strong(site_of(cell)))) return true;
    return cell >= (scope == Scope::block ? block_fence : device_fence);
}

bool Section::releases(Cell cell, Scope scope) const {
    return handover.fenced(scope).covers(cell) || (scope == Scope::block && cell < handover.waited_for.block);
}

void check_fences(const Race& race, const Section& earlier, const Section& later) {
    check_section(race, earlier, race.earlier);
    check_section(race, later, race.later);
}

}  // namespace cuda_host::watched

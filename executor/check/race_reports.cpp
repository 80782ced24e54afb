#include "executor/check/race_reports.h"

#include <optional>

#include "executor/check/locks.h"

namespace cuda_host::watched {
namespace {

constexpr const char* take_one_lock =
    "A lock keeps out only those who take the same lock, and each block has its own copy of one in shared "
    "memory. Make every access to this place between taking one lock and giving it up.";

// As in the old reductions that end in one warp and a volatile pointer.
bool counts_on_lockstep(const Race& race) {
    return race.earlier >= times.block_start &&
           thread_of(race.earlier) / warpSize == thread_of(race.later) / warpSize &&
           (site_of(race.earlier).access == Access::poll || site_of(race.later).access == Access::poll);
}

// As the source has it, though a volatile store may be checked as an atomic.
Access written_as(Cell cell) {
    return site_of(cell).is_volatile_store ? Access::write : site_of(cell).access;
}

const char* advice_for(const Race& race) {
    const Access one = written_as(race.earlier), other = written_as(race.later);
    const bool both_write = one == Access::write && other == Access::write;
    const bool is_handed_over =
        one == Access::write && !changes(other) &&
        (has_acquired() || (times.last_atomic > times.block_start && race.earlier < times.block_start));
    if (counts_on_lockstep(race))
        return "Since Volta the threads of a warp need not run in step, and volatile does not make them. Put "
               "__syncwarp() between each read and each write, or use __shfl_down_sync.";
    if (is_handed_over)
        return "If an atomic or a flag is to hand this value over, the writer needs __threadfence() between "
               "its "
               "write and that signal. Otherwise use a barrier, or between blocks, two launches.";
    if (race.earlier < times.block_start) {
        if (both_write)
            return "Give each thread an element of its own (does the index use blockIdx?), or use an atomic "
                   "such as atomicAdd.";
        if (one == Access::atomic || other == Access::atomic)
            return "Blocks cannot wait for each other. Clear or read this value in another launch, or with a "
                   "copy.";
        return "Blocks cannot wait for each other. Write into a second array, or use two launches. To add to "
               "one place, use atomicAdd.";
    }
    if (changes(one) && changes(other) && !both_write)
        return "An atomic is atomic only beside other atomics. Put __syncthreads() between the two, or store "
               "with atomicExch.";
    if (both_write) return "Give each thread an element of its own, or use an atomic such as atomicAdd.";
    return "Put __syncthreads() between the two, even within one warp. A loop needs one at the end of each "
           "turn too, so that all have read before the next turn writes.";
}

const char* space_of(const Race& race) { return race.region->space == Space::shared ? "shared" : "global"; }

std::string deed(const Race& race, Cell cell) {
    return maker_of(cell) + " " + verb(written_as(cell)) + " " +
           race.region->element(race.address, race.bytes);
}

// Returns nothing for a pair of sites that has been reported. The finding stands at `first`.
std::optional<Finding> race_at(const char* kind, const Race& race, Cell first) {
    const Cell second = first == race.later ? race.earlier : race.later;
    if (!is_first(kind, site_number(first), site_number(second))) return std::nullopt;
    unsigned facts = 0;
    if (race.earlier >= times.block_start) facts |= in_one_block;
    if (counts_on_lockstep(race)) facts |= in_lockstep;
    if (!changes(written_as(second))) facts |= other_reads;
    if (written_as(second) == Access::write) facts |= other_writes;
    const Place other = site_of(second).place;
    Finding finding{
        kind,
        text("race on %s memory", space_of(race)),
        site_of(first).place,
        deed(race, first),
        {{other, maker_of(second) + " " + verb(written_as(second)) + " it here, and nothing orders the two"}},
        advice_for(race),
        "",
        facts,
        written_as(first) == Access::atomic ? other : 0};
    finding.culprit = {first - site_number(first), int64_t(race.address - race.region->start)};
    return finding;
}

Cell the_write(const Race& race) {
    const auto rank = [](Cell cell) {
        return written_as(cell) == Access::write ? 2 : changes(written_as(cell));
    };
    return rank(race.earlier) > rank(race.later) ? race.earlier : race.later;
}

}  // namespace

Finding race_caused_at(const Race& race, Place place, const std::string& what, const char* advice) {
    return {
        "race",
        text("race on %s memory", space_of(race)),
        place,
        what,
        {{site_of(race.earlier).place, deed(race, race.earlier)},
         {site_of(race.later).place, maker_of(race.later) + " " + verb(written_as(race.later)) + " it here"}},
        advice};
}

void report_race(const Race& race) {
    std::optional<Finding> finding = race_at("race", race, the_write(race));
    if (!finding) return;
    const Release* failed = failed_release(race.earlier, race.flag());
    const Release* early = early_release(race.earlier, race.flag());
    if (failed && failed->handover.for_block.covers(race.earlier)) {
        finding =
            race_caused_at(race, failed->handover.narrow_fence,
                           "this fence is too narrow to hand anything to another block", widen_the_fence);
    } else if (was_under_lock(race.earlier) || seems_under_lock()) {
        finding->advice = take_one_lock;
        finding->facts &= ~other_reads;  // or findings.py would advise a barrier
    } else if (failed && !failed->counts && !counts_on_lockstep(race)) {
        finding->notes.push_back(
            {site_of(failed->made).place, maker_of(failed->made) + " signals here, with no fence before"});
        finding->advice = "Put __threadfence() between the access and the signal that is to hand it over.";
    } else if (early && !failed && race.earlier < times.block_start) {
        finding->notes.push_back(
            {site_of(early->made).place, maker_of(early->made) + " has already signalled here"});
        finding->advice =
            "A signal orders only what comes before its fence. Move the access before the fence.";
    }
    report(*finding);
}

void report_same_value(const Race& race) {
    std::optional<Finding> finding = race_at("same-value-race", race, race.later);
    if (!finding) return;
    finding->title = text("threads store the same value to one place in %s memory", space_of(race));
    finding->advice =
        "The result is right as long as the values are equal. If one store is meant, let one thread make it.";
    report(*finding);
}

void report_narrow_atomic(const Race& race) {
    const Cell narrow = site_of(race.later).reach == Reach::block ? race.later : race.earlier;
    std::optional<Finding> finding = race_at("race", race, narrow);
    if (!finding) return;
    finding->advice = "An atomic that ends in _block is atomic only within one block. Leave that ending out.";
    report(*finding);
}

}  // namespace cuda_host::watched

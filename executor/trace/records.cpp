#include "executor/trace/records.h"

#include <map>

#include "executor/watch/launches.h"

namespace cuda_host::watched::trace {
namespace {

struct Numbers {
    std::map<const Region*, unsigned> allocations;
    std::map<std::pair<const Region*, size_t>, unsigned> regions;  // dynamic shared memory changes its size
};

// The first call also writes the region to the log.
unsigned region_number(const Region* region) {
    if (!region) return 0;
    auto& regions = immortal<Numbers>().regions;
    const auto [found, is_new] = regions.try_emplace({region, region->bytes}, regions.size() + 1);
    if (is_new) {
        write_record({"memory", text("%u", found->second), text("%zu", region->start),
                      text("%zu", region->bytes), text("%u", allocation_number(region)),
                      region->space == Space::shared ? "shared" : "global", region->title()});
    }
    return found->second;
}

}  // namespace

std::string spell_step(const Step& step) {
    const char kind = (step.site->access == Access::atomic ? "RW" : "rw")[step.writes];
    std::string field = text("%u %c %u %zu %u %zu x", step.site->place, kind, region_number(step.region),
                             step.address, step.bytes, step.order);
    for (const unsigned char byte : step.value)
        field += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    if (step.put)
        field +=
            text(" %u %u %zu %zu", step.put->thread, step.put->place, step.put->address, step.put->number);
    if (step.put && step.put->source) field += " " + spell_step(*step.put->source);
    return field;
}

void number_allocation(const Region* region) {
    auto& allocations = immortal<Numbers>().allocations;
    if (region) allocations.try_emplace(region, allocations.size() + 1);
}

unsigned allocation_number(const Region* region) {
    const auto& allocations = immortal<Numbers>().allocations;
    const auto found = allocations.find(region);
    return found == allocations.end() ? 0 : found->second;
}

void write_name(const Name& name) {
    write_record({"name", text("%zu", running().number), name.name, text("%d", int(name.role)),
                  text("%u", region_number(region_at(name.start))), text("%zu", name.start),
                  text("%u", name.type->number)});
}

size_t write_thread(uint3 block, unsigned thread, const ThreadSteps& steps, Kept kept) {
    std::vector<std::string> record{
        "thread",           text("%zu", running().number),        text("%u %u %u", block.x, block.y, block.z),
        text("%u", thread), kept == Kept::all ? "all" : "stores", text("%zu", steps.left_out)};
    const size_t head = record.size();
    std::map<uintptr_t, const Step*> last_stores;
    for (const Step& step : steps.steps) {
        if (kept == Kept::all) {
            record.push_back(spell_step(step));
        } else if (step.writes && step.region &&
                   (kept == Kept::stores || step.region->space != Space::shared)) {
            last_stores[step.address] = &step;
        }
    }
    for (const auto& [address, store] : last_stores) record.push_back(spell_step(*store));
    write_record(record);
    return record.size() - head;
}

}  // namespace cuda_host::watched::trace

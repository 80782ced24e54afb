#include "executor/check/addresses.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "executor/check/host_races.h"
#include "executor/check/locals.h"
#include "executor/check/races.h"
#include "executor/check/unwritten.h"
#include "executor/runtime/scheduler.h"

namespace cuda_host::watched {
namespace {

bool is_mapped(uintptr_t address) {
    unsigned char resident = 0;
    return mincore(reinterpret_cast<void*>(address & -uintptr_t(getpagesize())), 1, &resident) == 0;
}

// As by a[threadIdx.x - 1] in thread 0, which is a[4294967295].
bool has_wrapped(const Region& region, uintptr_t address) {
    const uintptr_t offset = address - region.start;
    return offset > UINT32_MAX - near_bytes && offset >> 48 == 0 && is_near(region, int32_t(offset));
}

// The array that a stray address was most likely meant for.
Region* meant_for(const Site& site, uintptr_t address) {
    if (site.region) return site.region;
    std::vector<Region*> candidates = variables();
    for (const uintptr_t pointer : running().pointers) {
        Region* region = region_at(pointer);
        if (region) candidates.insert(candidates.begin(), region);
        if (!region && address - pointer < near_bytes) return nullptr;  // a pointer to host memory is nearer
    }
    for (Region* region : candidates) {
        if (is_near(*region, address - region->start)) return region;
    }
    for (Region* region : candidates) {
        const bool is_in_gap = region->space == Space::shared && address - region->start < spacing_bytes;
        if (is_in_gap || has_wrapped(*region, address)) return region;
    }
    return arena.holds(address) ? region_at(address) : nullptr;
}

void report_outside(const Region& region, Place place, Access access, uintptr_t address, size_t bytes) {
    const char* space = region.space == Space::shared     ? "a shared"
                        : region.space == Space::constant ? "a constant"
                                                          : "a global";
    const std::string size = region.bytes % bytes == 0 && region.bytes
                                 ? text("%zu element%s of %zu bytes", region.bytes / bytes,
                                        region.bytes == bytes ? "" : "s", bytes)
                                 : text("%zu bytes", region.bytes);
    const std::string named = region.by_kernels_name(address, bytes);
    const std::string target = named.empty() ? region.element(address, bytes) + ", which has "
                                             : named + ", but " + region.title() + " has ";
    const char* advice =
        has_wrapped(region, address)
            ? "An unsigned index has gone below 0. Guard the first thread, and keep the index in an int."
        : address < region.start ? "The index has gone below 0. Guard the threads at the edge."
        : region.name ? "Compare the array's size with the largest index, and with the size of the block."
        : region.space == Space::shared
            ? "The launch's third argument sets this size, in bytes: <<<blocks, threads, count * "
              "sizeof(element)>>>."
            : "Is the array large enough? cudaMalloc counts bytes, as in n * sizeof(float). If it is, guard "
              "the access with `if (i < n)`.";
    report({"out-of-bounds",
            text("%s outside %s array", changes(access) ? "write" : "read", space),
            place,
            who() + " " + verb(access) + " " + target + size,
            {},
            advice,
            who() + text(" %u %td", moment.kernel, ptrdiff_t(address - region.start) / ptrdiff_t(bytes))});
}

void report_freed(const Region& region, Place place, Access access, uintptr_t address, size_t bytes) {
    report({"use-after-free",
            "use of freed memory",
            place,
            who() + " " + verb(access) + " " + region.element(address, bytes),
            {{region.freed, "it is freed here"}},
            "Free memory only after its last use.",
            text("%zx", region.start)});
}

void report_host_memory(const Site& site, uintptr_t address) {
    const char* advice =
        "A kernel cannot reach the host's memory, not through a pointer in a struct either. Allocate with "
        "cudaMalloc, copy with cudaMemcpy, and pass that pointer.";
    const std::string access = who() + " " + verb(site.access);
    const bool is_passed =
        std::any_of(running().pointers.begin(), running().pointers.end(),
                    [&](uintptr_t pointer) { return address - pointer < (1 << 26) && !region_at(pointer); });
    if (is_passed) {
        report({"host-pointer",
                "host memory is used",
                running().place,
                "this launch passes a pointer or a reference to host memory",
                {{site.place, access + " it here"}},
                advice});
    } else {
        report({"host-pointer",
                "host memory is used",
                site.place,
                access + " host memory",
                {{running().place, "the kernel is launched here"}},
                advice,
                text("%u", running().place)});
    }
}

void report_null(const Site& site, uintptr_t address) {
    report({"null-pointer",
            "null pointer",
            site.place,
            who() + " " + verb(site.access) + text(" address %zu", address),
            {{running().place, "the kernel is launched here"}},
            "Allocate the array before the launch. cudaMalloc sets the pointer whose address it is "
            "given, not a copy of it."});
}

void report_wild(const Site& site, uintptr_t address) {
    report({"out-of-bounds",
            "access outside every array",
            site.place,
            who() + " " + verb(site.access) + text(" address %#zx", address),
            {},
            "The index is far too large, or the pointer was never set."});
}

// Reports an address that lies in no region, and returns only if the access can do no harm.
void report_stray(Site& site, uintptr_t address, size_t bytes) {
    const Region* region = meant_for(site, address);
    const bool is_host = !region && !arena.holds(address) && is_mapped(address);
    if (is_first("stray", site.number, running().place)) {
        const bool is_null = !region && address >> 32 == 0;
        const bool is_far = !is_null && !(region && is_near(*region, address - region->start));
        if (is_host) {
            report_host_memory(site, address);
        } else if (is_null) {
            report_null(site, address);
        } else if (!is_far || !blames_overflow(site)) {
            region ? report_outside(*region, site.place, site.access, address, bytes)
                   : report_wild(site, address);
        }
        if (changes(site.access)) excuse_outputs(running().pointers);
    }
    if (is_host || (region && arena.holds(address))) return;
    const bool is_guard = region && is_near(*region, address - region->start) &&
                          (region->name || address + 1024 >= region->start);
    if (!is_guard || bytes > largest_undo) give_up_launch();
    if (changes(site.access)) undo_write(address, bytes);
}

}  // namespace

void excuse_outputs(const std::vector<uintptr_t>& pointers) {
    for (const uintptr_t pointer : pointers) {
        if (Region* region = region_at(pointer)) region->excused = true;
    }
}

void give_up_launch() {
    excuse_outputs(running().pointers);
    running().is_cut_short = true;
    end_launch();
}

void check_stray(Site& site, uintptr_t address, size_t bytes) {
    if (changes(site.access)) settle_last_write();
    Region* region = region_at(address);
    if (region && region->holds(address)) {
        if (is_first("stray", site.number, running().place))
            (region->freed ? report_freed : report_outside)(*region, site.place, site.access, address, bytes);
        if (region->freed) excuse_outputs(running().pointers);
        if (!arena.holds(address)) give_up_launch();
    } else {
        report_stray(site, address, bytes);
    }
    if (region) open_region(*region);
}

void check_passed_variable(const Region& region, const Site& site) {
    if (!region.is_device_only() || region.handed_out || !running().passes(region.start)) return;
    if (!is_first("symbol", running().place)) return;
    report({"host-pointer",
            "a device variable's address is taken on the host",
            running().place,
            "this launch passes " + region.title() + ", which on the host is only a name for it",
            {{site.place, who() + " " + verb(site.access) + " it here"}},
            "Name the variable in the kernel itself, or get its address with cudaGetSymbolAddress."});
}

void report_wrong_free(const void* instruction, const Region& region) {
    if (!is_first("free", uintptr_t(instruction))) return;
    report({"device-pointer",
            "CUDA's memory is given to free or delete",
            here(),
            "the pointer is to " + region.title(),
            {},
            "Use cudaFree, or cudaFreeHost for pinned memory."});
}

void report_misaligned(const void* instruction, uintptr_t address, size_t alignment) {
    const Region* region = region_at(address);
    if (!region || !is_first("misaligned", uintptr_t(instruction))) return;
    report({"misaligned",
            "misaligned address",
            here(),
            who() + text(" uses byte %td of ", ptrdiff_t(address - region->start)) + region->title() +
                text(" as a type that must start at a multiple of %zu", alignment),
            {},
            "A float4 or an int4 needs an index that is a multiple of 4. In one buffer of several arrays, "
            "put the widest type first.",
            text("%u %zx", moment.kernel, region->start)});
}

void host_access(const void* instruction, uintptr_t address, size_t bytes, Access access) {
    Region* region = region_at(address);
    if (!region) return;
    const bool faulted = bytes == 0;
    const auto place = [&] { return here(faulted ? instruction : nullptr); };
    if (region->is_device_only()) {
        open_region(*region);
        if (!is_first("device-pointer", uintptr_t(instruction), region->made)) return;
        region->excused = true;
        report({"device-pointer",
                "the host uses device memory",
                place(),
                faulted ? "it touches " + region->title()
                        : text("it %s ", verb(access)) + region->element(address, bytes),
                {},
                region->name ? "Use cudaMemcpyToSymbol and cudaMemcpyFromSymbol."
                             : "Only kernels can follow a pointer from cudaMalloc. Move the data with "
                               "cudaMemcpy, or allocate with cudaMallocManaged.",
                text("%zx", region->start)});
    } else if (region->freed || !region->holds(address, bytes)) {
        if (is_first("stray", uintptr_t(instruction)))
            (region->freed ? report_freed : report_outside)(*region, place(), access, address,
                                                            std::max<size_t>(bytes, 1));
    } else if (!faulted) {
        region->last_host_use = moment.operation;
        check_host_access(*region, instruction, address, bytes, access);
        if (!changes(access) && !region->starts_written && looks_fresh(address))
            host_reads_fresh(*region, instruction, address, bytes);
    }
}

}  // namespace cuda_host::watched

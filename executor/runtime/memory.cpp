// Allocating. A table of the allocations lets other calls refuse what a GPU refuses.
#include "executor/runtime/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "executor/runtime/errors.h"

using namespace cuda_host;

namespace {

constexpr size_t alignment = 256;
constexpr size_t pitch_alignment = 512;

char* take_filled(size_t bytes, unsigned char byte) {
    void* memory = nullptr;
    if (posix_memalign(&memory, alignment, bytes) != 0) return nullptr;
    return static_cast<char*>(memset(memory, byte, bytes));
}

// The spare bytes on each side of a forgiving allocation.
size_t margin(size_t bytes) { return std::min<size_t>((bytes / alignment + 4) * alignment, 1 << 20); }

// Fresh pages are zero and take no room until they are written. The course's video driver allocates 3 GB
// whatever the clip's length, and the margins would treble that.
bool is_mapped(size_t bytes) { return bytes >= (256 << 10); }

char* take_with_margins(size_t bytes, Kind) {
    const size_t whole = bytes + 2 * margin(bytes);
    void* memory = is_mapped(bytes)
                       ? mmap(nullptr, whole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                       : take_filled(whole, 0);
    return memory && memory != MAP_FAILED ? static_cast<char*>(memory) + margin(bytes) : nullptr;
}

void give_back_with_margins(char* start, size_t bytes) {
    if (is_mapped(bytes)) {
        munmap(start - margin(bytes), bytes + 2 * margin(bytes));
    } else {
        free(start - margin(bytes));
    }
}

bool is_owned(Kind kind) { return kind != Kind::registered && kind != Kind::symbol; }

class Allocations {
  public:
    void add(void* start, Allocation allocation) {
        {
            const std::lock_guard<std::mutex> lock(mutex_);
            table_[start] = allocation;
            if (is_owned(allocation.kind)) used_ += allocation.bytes;
        }
        tell(&Observer::allocated, start, allocation.bytes, allocation.kind);
    }

    // False unless an allocation of one of the two kinds starts here.
    bool remove(void* start, Kind kind, Kind other_kind) {
        std::unique_lock<std::mutex> lock(mutex_);
        const auto found = table_.find(start);
        if (found == table_.end() || (found->second.kind != kind && found->second.kind != other_kind))
            return false;
        const Allocation allocation = found->second;
        table_.erase(found);
        if (is_owned(allocation.kind)) used_ -= allocation.bytes;
        lock.unlock();
        tell(&Observer::freeing, start, allocation.kind);
        if (is_owned(allocation.kind)) heap->give_back(static_cast<char*>(start), allocation.bytes);
        return true;
    }

    void clear() {
        std::unique_lock<std::mutex> lock(mutex_);
        const auto all = table_;
        lock.unlock();
        for (const auto& [start, allocation] : all) remove(start, allocation.kind, allocation.kind);
    }

    std::optional<Allocation> from(const void* address) {
        const std::lock_guard<std::mutex> lock(mutex_);
        auto found = table_.upper_bound(const_cast<void*>(address));
        if (found == table_.begin()) return std::nullopt;
        --found;
        const size_t offset = uintptr_t(address) - uintptr_t(found->first);
        if (offset >= found->second.bytes) return std::nullopt;
        return Allocation{found->second.kind, found->second.bytes - offset};
    }

    size_t available() {
        const std::lock_guard<std::mutex> lock(mutex_);
        return machine_memory() - std::min(used_, machine_memory());
    }

  private:
    std::mutex mutex_;
    std::map<void*, Allocation> table_;
    size_t used_ = 0;
};

Allocations& allocations() { return immortal<Allocations>(); }

cudaError_t allocate(void** pointer, size_t bytes, Kind kind) {
    if (!pointer) return fail(cudaErrorInvalidValue);
    *pointer = nullptr;
    if (fault() != cudaSuccess || bytes == 0) return fault();
    if (bytes <= allocations().available()) *pointer = heap->take(bytes, kind);
    if (!*pointer) {
        tell(&Observer::out_of_memory, bytes);
        return fail(cudaErrorMemoryAllocation);
    }
    allocations().add(*pointer, {kind, bytes});
    return cudaSuccess;
}

cudaError_t deallocate(const char* call, void* pointer, Kind kind, Kind other_kind) {
    if (!pointer || allocations().remove(pointer, kind, other_kind)) return fault();
    return refuse(
        cudaErrorInvalidValue,
        {call,
         kind == Kind::device ? "its pointer is not one that cudaMalloc gave, or is freed already"
                              : "its pointer is not one that cudaMallocHost gave, or is freed already",
         "Free each allocation once, by the pointer to its start: cudaMalloc goes with cudaFree, "
         "cudaMallocHost with cudaFreeHost, and malloc with free.",
         nullptr, pointer});
}

}  // namespace

namespace cuda_host {

const Heap strict_heap{[](size_t bytes, Kind) { return take_filled(bytes, 0xff); },
                       [](char* start, size_t) { free(start); }, 0xff};
const Heap forgiving_heap{take_with_margins, give_back_with_margins, 0};
const Heap* heap = &strict_heap;

size_t machine_memory() {
    static const size_t bytes = size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    return bytes;
}

void free_all_memory() {
    tell(&Observer::waited, Wait{Wait::host_for_device});
    allocations().clear();
}

std::optional<Allocation> allocation_from(const void* address) { return allocations().from(address); }

char* symbol_address(const void* symbol, size_t bytes) {
    char* start = static_cast<char*>(const_cast<void*>(symbol));
    if (!allocation_from(symbol)) allocations().add(start, {Kind::symbol, bytes});
    return start;
}

char* hand_out_symbol(const void* symbol, size_t bytes) {
    tell(&Observer::handed_out, symbol);
    return symbol_address(symbol, bytes);
}

}  // namespace cuda_host

cudaError_t cudaMalloc(void** pointer, size_t bytes) { return allocate(pointer, bytes, Kind::device); }
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
    return allocate(pointer, bytes, Kind::managed);
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) {
    return allocate(pointer, bytes, Kind::pinned);
}
cudaError_t cudaFree(void* pointer) { return deallocate("cudaFree", pointer, Kind::device, Kind::managed); }
cudaError_t cudaFreeHost(void* pointer) {
    return deallocate("cudaFreeHost", pointer, Kind::pinned, Kind::pinned);
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t row_bytes, size_t rows) {
    if (!pitch) return fail(cudaErrorInvalidValue);
    *pitch = (row_bytes + pitch_alignment - 1) / pitch_alignment * pitch_alignment;
    size_t bytes = 0;
    if (*pitch < row_bytes || __builtin_mul_overflow(*pitch, rows, &bytes))
        return fail(cudaErrorMemoryAllocation);
    return cudaMalloc(pointer, bytes);
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
    if (!pointer || bytes == 0) return fail(cudaErrorInvalidValue);
    if (allocation_from(pointer)) return fail(cudaErrorHostMemoryAlreadyRegistered);
    allocations().add(pointer, {Kind::registered, bytes});
    return fault();
}

cudaError_t cudaHostUnregister(void* pointer) {
    if (!allocations().remove(pointer, Kind::registered, Kind::registered))
        return fail(cudaErrorHostMemoryNotRegistered);
    return fault();
}

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned) {
    if (!device || !allocation_from(host)) return fail(cudaErrorInvalidValue);
    *device = host;
    return fault();
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
    if (!attributes) return fail(cudaErrorInvalidValue);
    void* address = const_cast<void*>(pointer);
    const std::optional<Allocation> allocation = allocation_from(pointer);
    if (!allocation) {
        *attributes = {cudaMemoryTypeUnregistered, 0, nullptr, address};
    } else if (allocation->kind == Kind::device || allocation->kind == Kind::symbol) {
        *attributes = {cudaMemoryTypeDevice, 0, address, nullptr};
    } else {
        *attributes = {allocation->kind == Kind::managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost, 0,
                       address, address};
    }
    return fault();
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
    if (available) *available = allocations().available();
    if (total) *total = machine_memory();
    return fault();
}

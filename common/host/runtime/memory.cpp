// Device memory is heap memory of exactly the size asked for, so ASan sees an overrun by one byte.
// A table of the allocations lets copies refuse what a GPU refuses.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>

#include "common/host/runtime/runtime.h"

using namespace cuda_host;

namespace {

constexpr size_t alignment = 256;
constexpr size_t pitch_alignment = 512;

enum class Kind { device, managed, pinned, registered, symbol };

struct Region {
    Kind kind;
    size_t bytes;
};

// The spare bytes on each side of an allocation.
size_t margin(size_t bytes) {
    return forgiving ? std::min<size_t>((bytes / alignment + 4) * alignment, 1 << 20) : 0;
}

// Fresh pages are zero and take no room until they are written. The course's video driver allocates 3 GB
// whatever the clip's length, and the margins would treble that.
bool is_mapped(size_t bytes) { return forgiving && bytes >= (256 << 10); }

char* take_memory(size_t bytes) {
    const size_t with_margins = bytes + 2 * margin(bytes);
    void* memory = nullptr;
    if (is_mapped(bytes)) {
        memory = mmap(nullptr, with_margins, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) return nullptr;
    } else {
        if (posix_memalign(&memory, alignment, with_margins) != 0) return nullptr;
        memset(memory, fresh_byte, with_margins);
    }
    return static_cast<char*>(memory) + margin(bytes);
}

void give_memory_back(const void* start, size_t bytes) {
    char* memory = static_cast<char*>(const_cast<void*>(start)) - margin(bytes);
    if (is_mapped(bytes)) {
        munmap(memory, bytes + 2 * margin(bytes));
    } else {
        free(memory);
    }
}

bool is_owned(Kind kind) { return kind != Kind::registered && kind != Kind::symbol; }

class Regions {
  public:
    void add(const void* start, Region region) {
        const std::lock_guard<std::mutex> lock(mutex_);
        regions_[start] = region;
        if (is_owned(region.kind)) used_ += region.bytes;
    }

    // False unless a region of one of the two kinds starts here.
    bool remove(void* start, Kind kind, Kind other_kind) {
        const std::lock_guard<std::mutex> lock(mutex_);
        const auto found = regions_.find(start);
        if (found == regions_.end() || (found->second.kind != kind && found->second.kind != other_kind))
            return false;
        release(found->first, found->second);
        regions_.erase(found);
        return true;
    }

    void clear() {
        const std::lock_guard<std::mutex> lock(mutex_);
        for (const auto& [start, region] : regions_) release(start, region);
        regions_.clear();
    }

    // The rest of the region that holds this address.
    std::optional<Region> from(const void* address) {
        const std::lock_guard<std::mutex> lock(mutex_);
        auto found = regions_.upper_bound(address);
        if (found == regions_.begin()) return std::nullopt;
        --found;
        const size_t offset = uintptr_t(address) - uintptr_t(found->first);
        if (offset >= found->second.bytes) return std::nullopt;
        return Region{found->second.kind, found->second.bytes - offset};
    }

    size_t available() {
        const std::lock_guard<std::mutex> lock(mutex_);
        return machine_memory() - std::min(used_, machine_memory());
    }

  private:
    void release(const void* start, Region region) {
        if (!is_owned(region.kind)) return;
        used_ -= region.bytes;
        give_memory_back(start, region.bytes);
    }

    std::mutex mutex_;
    std::map<const void*, Region> regions_;
    size_t used_ = 0;
};

Regions& regions() { return immortal<Regions>(); }

cudaError_t allocate(void** pointer, size_t bytes, Kind kind) {
    if (!pointer) return fail(cudaErrorInvalidValue);
    *pointer = nullptr;
    if (fault() != cudaSuccess || bytes == 0) return fault();
    if (bytes <= regions().available()) *pointer = take_memory(bytes);
    if (!*pointer) return fail(cudaErrorMemoryAllocation);
    regions().add(*pointer, {kind, bytes});
    return cudaSuccess;
}

cudaError_t deallocate(void* pointer, Kind kind, Kind other_kind) {
    if (pointer && !regions().remove(pointer, kind, other_kind)) return fail(cudaErrorInvalidValue);
    return fault();
}

// Whether the rows lie inside one allocation. Of ordinary host memory nothing is known.
bool is_valid(const void* start, size_t pitch, size_t row_bytes, size_t rows, bool on_device) {
    const std::optional<Region> region = regions().from(start);
    if (!region) return start && !on_device;
    return row_bytes <= region->bytes && rows - 1 <= (region->bytes - row_bytes) / pitch;
}

}  // namespace

namespace cuda_host {

size_t machine_memory() {
    static const size_t bytes = size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    return bytes;
}

void free_all_memory() { regions().clear(); }

void warn_if_host_memory(const volatile void* argument) {
    static std::atomic<bool> warned{false};
    const auto* address = static_cast<const char*>(const_cast<const void*>(argument));
    if (!address || regions().from(address) || regions().from(address - 1) || warned.exchange(true)) return;
    fputs(
        "host executor: warning: a kernel was given a pointer that is not from cudaMalloc or its kin; "
        "a GPU stops at the first access through it\n",
        stderr);
}

char* symbol_address(const void* symbol, size_t bytes) {
    if (!regions().from(symbol)) regions().add(symbol, {Kind::symbol, bytes});
    return static_cast<char*>(const_cast<void*>(symbol));
}

cudaError_t copy_symbol(void* to, const void* from, size_t bytes, size_t offset, size_t symbol_bytes,
                        cudaMemcpyKind kind, cudaStream_t stream) {
    if (offset > symbol_bytes || bytes > symbol_bytes - offset) return fail(cudaErrorInvalidValue);
    return cudaMemcpyAsync(to, from, bytes, kind, stream);
}

}  // namespace cuda_host

cudaError_t cudaMalloc(void** pointer, size_t bytes) { return allocate(pointer, bytes, Kind::device); }
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
    return allocate(pointer, bytes, Kind::managed);
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) {
    return allocate(pointer, bytes, Kind::pinned);
}
cudaError_t cudaFree(void* pointer) { return deallocate(pointer, Kind::device, Kind::managed); }
cudaError_t cudaFreeHost(void* pointer) { return deallocate(pointer, Kind::pinned, Kind::pinned); }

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
    if (regions().from(pointer)) return fail(cudaErrorHostMemoryAlreadyRegistered);
    regions().add(pointer, {Kind::registered, bytes});
    return fault();
}

cudaError_t cudaHostUnregister(void* pointer) {
    if (!regions().remove(pointer, Kind::registered, Kind::registered))
        return fail(cudaErrorHostMemoryNotRegistered);
    return fault();
}

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned) {
    if (!device || !regions().from(host)) return fail(cudaErrorInvalidValue);
    *device = host;
    return fault();
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
    if (!attributes) return fail(cudaErrorInvalidValue);
    void* address = const_cast<void*>(pointer);
    const std::optional<Region> region = regions().from(pointer);
    if (!region) {
        *attributes = {cudaMemoryTypeUnregistered, 0, nullptr, address};
    } else if (region->kind == Kind::device || region->kind == Kind::symbol) {
        *attributes = {cudaMemoryTypeDevice, 0, address, nullptr};
    } else {
        *attributes = {region->kind == Kind::managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost, 0, address,
                       address};
    }
    return fault();
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
    if (available) *available = regions().available();
    if (total) *total = machine_memory();
    return fault();
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int, cudaStream_t stream) {
    if (bytes > 0 && !is_valid(pointer, bytes, bytes, 1, true)) return fail(cudaErrorInvalidValue);
    return check_stream(stream);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t row_bytes, size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
    if (const cudaError_t error = check_stream(stream)) return error;
    if (row_bytes == 0 || rows == 0) return cudaSuccess;
    if (row_bytes > to_pitch || row_bytes > from_pitch) return fail(cudaErrorInvalidPitchValue);
    const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
    const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
    if (!is_valid(to, to_pitch, row_bytes, rows, to_device) ||
        !is_valid(from, from_pitch, row_bytes, rows, from_device)) {
        return fail(cudaErrorInvalidValue);
    }
    for (size_t row = 0; row < rows; ++row) {
        memmove(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch,
                row_bytes);
    }
    return cudaSuccess;
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t row_bytes, size_t rows,
                              cudaStream_t stream) {
    if (const cudaError_t error = check_stream(stream)) return error;
    if (row_bytes == 0 || rows == 0) return cudaSuccess;
    if (row_bytes > pitch || !is_valid(to, pitch, row_bytes, rows, true)) return fail(cudaErrorInvalidValue);
    for (size_t row = 0; row < rows; ++row) memset(static_cast<char*>(to) + row * pitch, byte, row_bytes);
    return cudaSuccess;
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                         size_t rows, cudaMemcpyKind kind) {
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row_bytes, rows, kind);
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    return cudaMemcpyAsync(to, from, bytes, kind);
}
cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t row_bytes, size_t rows) {
    return cudaMemset2DAsync(to, pitch, byte, row_bytes, rows);
}
cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream) {
    return cudaMemset2DAsync(to, bytes, byte, bytes, 1, stream);
}
cudaError_t cudaMemset(void* to, int byte, size_t bytes) { return cudaMemsetAsync(to, byte, bytes); }

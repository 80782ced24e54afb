// cudaMemcpy, cudaMemset and their kin.
#include <cstring>

#include "executor/runtime/errors.h"
#include "executor/runtime/memory.h"
#include "executor/runtime/streams.h"

using namespace cuda_host;

namespace {

cudaError_t refuse_copy(cudaError_t error, Refusal refusal) {
    refusal.is_copy = true;
    return refuse(error, refusal);
}

// Why the rows do not lie inside one allocation, or nothing. Of ordinary host memory nothing is known.
std::optional<Refusal> check_side(const Copy& copy, const char* side, const void* start, size_t pitch,
                                  bool on_device) {
    const char* call = copy.from ? "copy" : "cudaMemset";
    const auto refusal = [&](const std::string& why, const char* advice) {
        return Refusal{call, std::string("its ") + side + why, advice, nullptr, start, copy.to};
    };
    if (!start)
        return refusal(" is a null pointer", "Allocate it first, and see that the allocation succeeds.");
    const std::optional<Allocation> rest = allocation_from(start);
    if (!rest && on_device) {
        return refusal(
            " must be device memory, and is not",
            copy.from
                ? "The destination comes first and the source second, and the direction must agree with both."
                : "cudaMemset fills memory from cudaMalloc. Use memset for the host's.");
    }
    if (!rest || (copy.row_bytes <= rest->bytes && copy.rows - 1 <= (rest->bytes - copy.row_bytes) / pitch))
        return std::nullopt;
    return refusal(
        text(" has room for %zu bytes, and the call needs %zu", rest->bytes,
             (copy.rows - 1) * pitch + copy.row_bytes),
        "Sizes are in bytes: the allocation and this call both need the count times sizeof(element).");
}

// With no source, `byte` fills the rows.
cudaError_t transfer(const Copy& copy, cudaMemcpyKind kind, std::optional<int> byte = std::nullopt) {
    if (const cudaError_t error = check_stream(copy.stream)) return error;
    if (copy.row_bytes == 0 || copy.rows == 0) return cudaSuccess;
    if (const size_t pitch = std::min(copy.to_pitch, copy.from_pitch); copy.row_bytes > pitch) {
        return refuse_copy(
            byte ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue,
            {"copy", text("its rows are %zu bytes wide, and a pitch is only %zu", copy.row_bytes, pitch),
             "The width and both pitches are in bytes.", nullptr, nullptr, copy.to});
    }
    const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
    const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
    std::optional<Refusal> refusal = check_side(copy, "destination", copy.to, copy.to_pitch, to_device);
    if (!refusal && !byte) refusal = check_side(copy, "source", copy.from, copy.from_pitch, from_device);
    if (refusal && !byte) refusal->call = "copy";  // even if its source is null
    if (refusal) return refuse_copy(cudaErrorInvalidValue, *refusal);

    tell(&Observer::copying, copy);
    for (size_t row = 0; row < copy.rows; ++row) {
        char* to = static_cast<char*>(copy.to) + row * copy.to_pitch;
        if (byte) {
            memset(to, *byte, copy.row_bytes);
        } else {
            memmove(to, static_cast<const char*>(copy.from) + row * copy.from_pitch, copy.row_bytes);
        }
    }
    tell_end(&Observer::copied, copy);
    return cudaSuccess;
}

cudaError_t fill(void* to, size_t pitch, int byte, size_t row_bytes, size_t rows, cudaStream_t stream,
                 bool async) {
    return transfer({to, pitch, nullptr, pitch, row_bytes, rows, stream, async}, cudaMemcpyHostToDevice,
                    byte);
}

}  // namespace

cudaError_t cuda_host::copy_symbol(void* to, const void* from, size_t bytes, size_t offset,
                                   size_t symbol_bytes, cudaMemcpyKind kind, cudaStream_t stream,
                                   bool async) {
    if (offset > symbol_bytes || bytes > symbol_bytes - offset) {
        return refuse_copy(
            cudaErrorInvalidValue,
            {"copy", text("the variable has %zu bytes, and the call needs %zu", symbol_bytes, offset + bytes),
             "Name the variable itself, with no &, and give a size that fits it."});
    }
    return transfer({to, bytes, from, bytes, bytes, 1, stream, async}, kind);
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int, cudaStream_t stream) {
    const std::optional<Allocation> rest = allocation_from(pointer);
    if (bytes > (rest ? rest->bytes : 0)) return fail(cudaErrorInvalidValue);
    return take_step(stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                         size_t rows, cudaMemcpyKind kind) {
    return transfer({to, to_pitch, from, from_pitch, row_bytes, rows, nullptr, false}, kind);
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t row_bytes, size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
    return transfer({to, to_pitch, from, from_pitch, row_bytes, rows, stream, true}, kind);
}

cudaError_t cudaMemset(void* to, int byte, size_t bytes) { return cudaMemset2D(to, bytes, byte, bytes, 1); }
cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t row_bytes, size_t rows) {
    return fill(to, pitch, byte, row_bytes, rows, nullptr, false);
}
cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream) {
    return cudaMemset2DAsync(to, bytes, byte, bytes, 1, stream);
}
cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t row_bytes, size_t rows,
                              cudaStream_t stream) {
    return fill(to, pitch, byte, row_bytes, rows, stream, true);
}

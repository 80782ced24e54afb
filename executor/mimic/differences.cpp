#include "executor/mimic/differences.h"

#include <mutex>
#include <set>
#include <tuple>

#include "executor/runtime/scheduler.h"

namespace cuda_host {
namespace {

void say_once(const Difference& difference) {
    thread_local std::set<std::pair<const char*, unsigned>> seen_here;
    if (!seen_here.emplace(difference.file, difference.line).second) return;
    static std::mutex mutex;
    const std::lock_guard<std::mutex> lock(mutex);
    if (!immortal<std::set<std::pair<std::string, unsigned>>>()
             .emplace(difference.file, difference.line)
             .second)
        return;
    fprintf(stderr, "%s:%u: warning: a kernel %s. %s\n", difference.file, difference.line,
            deed_of(difference).c_str(), outcome_of(difference));
}

void announce(const Difference& difference) {
    if (!runs_kernel) return;
    if (observers().empty()) say_once(difference);
    tell(&Observer::differs, difference);
}

// What the compiler tells the handlers of -fsanitize=undefined.
struct CheckedType {
    uint16_t kind,
        info;  // `info` is a float's bits, or twice the logarithm of an integer's, plus 1 if signed
    char quoted_name[1];

    unsigned bits() const { return kind == 0 ? 1u << info / 2 : info; }
    // A value comes as its bits if they fit, which those of all types in a kernel but __int128 do.
    double value(uint64_t raw) const {
        if (kind != 0) return bits() == 32 ? same_bits<float>(uint32_t(raw)) : same_bits<double>(raw);
        if (bits() > 64) return double(*reinterpret_cast<const int64_t*>(raw));
        const unsigned spare = 64 - bits();
        return info % 2 ? double(int64_t(raw << spare) >> spare) : double(raw << spare >> spare);
    }
};

struct CheckedOperation {
    const char* file;
    unsigned line, column;
    const CheckedType *first, *second;
};

}  // namespace

std::string deed_of(const Difference& difference) {
    switch (difference.kind) {
        case Difference::cast:
            return text("turns %.9g into an integer of type %s, which cannot hold it", difference.operand,
                        difference.type);
        case Difference::shift:
            return text("shifts a value of type %s by %.0f bits", difference.type, difference.operand);
        case Difference::division: return "divides an integer by 0";
        default: return "takes the host's branch of a test of __CUDA_ARCH__";
    }
}

const char* outcome_of(const Difference& difference) {
    switch (difference.kind) {
        case Difference::cast:
            return "A GPU clamps the value to 32 or 64 bits, and the CPU's result may differ from that.";
        case Difference::shift:
            return "A GPU shifts all bits out, and the CPU's result may differ from that.";
        case Difference::division: return "A GPU goes on with a meaningless result, and so does the CPU.";
        default: return "The GPU's branch cannot be built for the CPU, so the result may differ.";
    }
}

bool is_on_device() noexcept { return runs_kernel; }

void take_host_branch(const char* file, unsigned line, bool lacks_order) noexcept {
    announce({lacks_order ? Difference::host_branch_without_order : Difference::host_branch, file, line});
}

// Other processors do not stop at a division.
bool finish_division([[maybe_unused]] void* context) {
#if defined(__x86_64__) && defined(__linux__)
    if (!runs_kernel) return false;
    greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;

    // [segment] [0x66: 16 bits] [REX] 0xf6 or 0xf7, ModRM [SIB] [displacement]
    const auto* code = reinterpret_cast<const unsigned char*>(registers[REG_RIP]);
    unsigned bits = 32;
    for (; *code == 0x64 || *code == 0x66 || *code >> 4 == 4; ++code) {
        if (*code == 0x66) bits = 16;
        if (*code >> 3 == 9) bits = 64;
    }
    if (*code != 0xf6 && *code != 0xf7) return false;
    if (*code == 0xf6) bits = 8;
    const unsigned mode = code[1] >> 6, base = code[1] & 7;
    const bool is_signed = code[1] & 8, has_index = mode != 3 && base == 4;
    const bool has_long_offset = mode == 2 || (mode == 0 && (has_index ? code[2] & 7 : base) == 5);
    registers[REG_RIP] = greg_t(code + (has_index ? 3 : 2));
    if (mode == 1) registers[REG_RIP] += 1;
    if (has_long_offset) registers[REG_RIP] += 4;

    // The lowest integer divided by -1 is itself. Division by 0 gives all ones, and so does its remainder.
    const uint64_t ones = ~uint64_t(0) >> (64 - std::max(bits, 16u));
    const bool overflows = is_signed && (registers[REG_RAX] & ones) == ones / 2 + 1;
    const uint64_t kept = bits < 32 ? ~ones : 0;
    if (!overflows) registers[REG_RAX] = greg_t((registers[REG_RAX] & kept) | ones);
    if (bits > 8) registers[REG_RDX] = greg_t((registers[REG_RDX] & kept) | (overflows ? 0 : ones));
    return true;
#else
    return false;
#endif
}

}  // namespace cuda_host

// Weak, since clang links its own under --sanitize. They name the line too.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

[[gnu::weak, noreturn]] void __ubsan_handle_builtin_unreachable(void*) { abort(); }

[[gnu::weak]] void __ubsan_handle_float_cast_overflow(void* data, void* value) {
    const auto& [file, line, column, from, to] = *static_cast<cuda_host::CheckedOperation*>(data);
    cuda_host::announce(
        {cuda_host::Difference::cast, file, line, from->value(uintptr_t(value)), to->quoted_name});
}

[[gnu::weak]] void __ubsan_handle_shift_out_of_bounds(void* data, void*, void* count) {
    const auto& [file, line, column, left, right] = *static_cast<cuda_host::CheckedOperation*>(data);
    cuda_host::announce(
        {cuda_host::Difference::shift, file, line, right->value(uintptr_t(count)), left->quoted_name});
}

[[gnu::weak]] void __ubsan_handle_divrem_overflow(void* data, void*, void* divisor) {
    const auto& operation = *static_cast<cuda_host::CheckedOperation*>(data);
    if (operation.first->value(uintptr_t(divisor)) == 0)
        cuda_host::announce({cuda_host::Difference::division, operation.file, operation.line});
}
}
// NOLINTEND(bugprone-reserved-identifier)

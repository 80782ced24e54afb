// A long loop is no deadlock. A block is stuck only if each thread that can run comes round to the same
// registers and stack, and sees the same values. It is then put aside, and the later blocks run. If one of
// those changes what it waited for, it needs a GPU, where blocks run side by side. If none does, no GPU would
// finish it either.
#include "executor/check/deadlocks.h"

#include <unwind.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <string_view>

#include "executor/check/barriers.h"
#include "executor/check/races.h"
#include "executor/runtime/limits.h"
#include "executor/runtime/scheduler.h"

namespace cuda_host::watched {
namespace {

constexpr uint64_t looks_between_tests = 1 << 17;
constexpr uint64_t looks_of_a_hopeless_wait = 1 << 24;  // for a thread that counts its tries
constexpr unsigned most_resident_blocks = 4096;         // of any GPU

// Those that a call preserves, by their numbers in DWARF.
#if defined(__x86_64__)
constexpr int kept_registers[] = {3, 6, 12, 13, 14, 15};
#elif defined(__aarch64__)
constexpr int kept_registers[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 72, 73, 74, 75, 76, 77, 78, 79};
#endif

// A digest of the running thread's registers and stack, as they are at that instruction, or 0.
uint64_t state_at([[maybe_unused]] const void* instruction) {
#if defined(__x86_64__) || defined(__aarch64__)
    std::pair<const void*, uint64_t> search{instruction, 0};
    const auto visit = [](_Unwind_Context* frame, void* data) {
        auto& [wanted, state] = *static_cast<decltype(search)*>(data);
        if (_Unwind_GetIP(frame) != uintptr_t(wanted)) return _URC_NO_REASON;
        const uintptr_t bottom = _Unwind_GetCFA(frame);
        state = std::hash<std::string_view>()({reinterpret_cast<const char*>(bottom), stack_top - bottom});
        for (const int number : kept_registers) state = state * 1000003 + _Unwind_GetGR(frame, number);
        state = state * 1000003 + clock_readings;
        return _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(visit, &search);
    return search.second;
#else
    return 0;
#endif
}

bool has_been_here(const void* instruction) {
    static std::array<uint64_t, 8> recent[max_block_threads];
    auto& own = recent[running_thread()];
    const uint64_t state = state_at(instruction);
    if (std::find(own.begin(), own.end(), state) != own.end()) return state != 0;
    std::rotate(own.begin(), own.begin() + 1, own.end());
    own.back() = state;
    return false;
}

using Values = std::map<uintptr_t, std::string>;  // by their address

struct Stuck {
    unsigned blocks = 0;
    Values awaited;
    // Of the first such block.
    std::string waiting;
    Finding finding;
};
Stuck& stuck() { return immortal<Stuck>(); }

// What the running block looks at.
struct Looked {
    Values in_shared, values;
    bool host_may_change_it = false;
};
Looked& looked() { return immortal<Looked>(); }

// False if the value has changed.
bool remember(const IdleLook& look) {
    const bool is_shared = look.region.space == Space::shared;
    const bool is_flag = !is_shared && !look.is_swap && (has_streams || !look.region.is_device_only());
    const bool is_shared_with_host =
        !is_shared && !look.region.is_device_only() && look.site.reach == Reach::system;
    if (is_flag || is_shared_with_host) looked().host_may_change_it = true;
    const std::string value(reinterpret_cast<const char*>(look.address), look.bytes);
    return (is_shared ? looked().in_shared : looked().values).emplace(look.address, value).first->second ==
           value;
}

std::string waiting_at(const IdleLook& look) { return who() + " waits at " + at(look.site.place); }

[[noreturn]] void give_up(const std::string& waiting) {
    needs_gpu(waiting + " for a change that never comes while blocks and kernels run one after another");
}

Finding deadlock_at(const IdleLook& look) {
    const std::string waits =
        who() + " waits here for a change of " + look.region.element(look.address, look.bytes);
    if (!barrier.site) {
        return {
            "deadlock",
            "deadlock",
            look.site.place,
            waits + ", and no thread is left to make it",
            {},
            "Make sure that each way out of the code that holds a lock opens it, and that a flag is set."};
    }
    Finding finding{
        "deadlock",
        "deadlock",
        barrier.site->place,
        name_thread(barrier.first_thread, blockIdx) + " waits here for all threads of its block",
        {{look.site.place, waits + ", and so never comes"}},
        "Open the lock or set the flag before the __syncthreads(). No barrier can stand where a lock is "
        "held."};
    finding.culprit = culprit_in_block(barrier.first_number);
    return finding;
}

void put_block_aside(const IdleLook& look) {
    look_after_stuck_blocks();
    if (looked().host_may_change_it) give_up(waiting_at(look));
    if (stuck().blocks++ == 0) {
        stuck().waiting = waiting_at(look);
        stuck().finding = deadlock_at(look);
    }
    stuck().awaited.insert(looked().values.begin(), looked().values.end());
    settle_last_write();
    running().is_cut_short = true;
    if (stuck().awaited.empty() || stuck().blocks > most_resident_blocks) end_launch();
    end_block();
}

}  // namespace

void follow_idle_look(const IdleLook& look) {
    const uint64_t threads = uint64_t(blockDim.x) * blockDim.y * blockDim.z,
                   looks_of_a_proof = 4 * threads + 64;
    const bool is_last_block =
        blockIdx.x + 1 == gridDim.x && blockIdx.y + 1 == gridDim.y && blockIdx.z + 1 == gridDim.z;
    if (look.idle_looks >= looks_of_a_hopeless_wait &&
        (looked().host_may_change_it || (!is_last_block && !looked().values.empty())))
        give_up(waiting_at(look));

    const bool is_tested = look.idle_looks % looks_between_tests < 8 * looks_of_a_proof &&
                           (look.idle_looks >= looks_between_tests || stuck().blocks > 0);
    if (!is_tested || look.idle_looks == 1) circling_looks = 0;
    if (!is_tested) return;
    if (circling_looks == 0) looked() = {};
    if (!remember(look)) circling_looks = 0;
    if (!look.gives_way) return;
    circling_looks = has_been_here(look.site.instruction) ? circling_looks + 1 : 0;
    if (circling_looks >= looks_of_a_proof) put_block_aside(look);
}

bool has_stuck_blocks() { return stuck().blocks > 0; }

void look_after_stuck_blocks() {
    for (const auto& [address, value] : stuck().awaited) {
        if (memcmp(reinterpret_cast<void*>(address), value.data(), value.size()) != 0)
            give_up(stuck().waiting);
    }
}

void report_stuck_blocks() {
    if (stuck().blocks == 0) return;
    look_after_stuck_blocks();
    if (is_first("deadlock", stuck().finding.place)) report(stuck().finding);
    excuse_outputs(running().pointers);
    stuck() = {};
}

}  // namespace cuda_host::watched

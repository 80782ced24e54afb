#include "executor/runtime/algorithms.h"

#include "executor/runtime/fiber.h"

namespace cuda_host {
namespace {

// Thrust's radix sort keeps megabytes of counts in local arrays.
constexpr size_t algorithm_stack_bytes = 8 << 20;

// The thread leaves the scheduler's small stack for a large one, and comes back at its end.
struct Detour {
    void (*start_threads)(const void*);
    const void* closure;
    Fiber small{}, large{run_on_large, algorithm_stack_bytes};

    static inline __thread Detour* current;

    static void leave_small(const void*) { current->small.switch_to(current->large); }
    static void run_on_large() {
        current->large.arrive();
        current->start_threads(current->closure);
        current->large.switch_to(current->small);
    }
};

}  // namespace

void run_algorithm(Grid& grid) {
    Detour detour{grid.start_threads, grid.closure};
    Detour::current = &detour;
    grid.start_threads = Detour::leave_small;
    run_blocks(grid);
    Detour::current = nullptr;
}

}  // namespace cuda_host

// The events of a watched run. A plug-in overrides those that it wants: the runtime's, which it inherits, and
// those of the program's own code, which come from the hooks. start.cpp chooses the plug-ins of a run.
#pragma once

#include <optional>

#include "executor/watch/regions.h"

namespace cuda_host::watched {

// How closely a block is followed. The least that any plug-in asks for holds.
enum class Depth { skipped, run, checked };

// The host's clocks. Readings of two different ones are not compared.
enum class Timer { clock, time, time_of_day, timespec, steady, system, openmp, count };

// One access of a kernel's thread, inside a region.
struct Touch {
    Site& site;
    Region& region;
    uintptr_t address;
    size_t bytes;
    std::optional<Atomic> signal;  // for an atomic or a volatile access, by which threads may wait for others
};

struct LocalIndex {
    const char* name;  // of the array
    long long index;
    size_t count;
    unsigned dimension;  // from 0
};

// A volatile read or an atomic in a block that has long done nothing else, and seen no change.
struct IdleLook {
    const Site& site;
    const Region& region;
    uintptr_t address;
    size_t bytes;
    bool is_swap, gives_way;
    uint64_t idle_looks;  // of all its threads, counting those after which they gave way
};

// The lanes of a warp at one instruction, as the profile has counted them.
struct Request;
struct WarpRequest {
    const Site& site;
    const Request& request;
    unsigned warp, cost, fewest;
};

class Plugin : public Observer {
  public:
    // False says that no kernel will run, so there is nothing to check.
    virtual bool runs_kernels() const { return true; }
    // False lets the hooks pass over the accesses that check/usual.h deals with.
    virtual bool needs_every_access() const { return true; }
    // The program returns from main, or calls exit.
    virtual void exiting() {}
    // The last event, unless the program is killed outright or calls _exit.
    virtual void run_ends() {}

    virtual void region_added(Region&) {}
    virtual void region_removed(Region&) {}

    // These concern block blockIdx.
    virtual Depth wants_block() { return Depth::checked; }
    virtual void block_starts(Depth) {}
    virtual void barrier_passed() {}
    // At grid.sync() each block pauses in its turn. Then the grid passes, and each block starts anew and
    // resumes.
    virtual void block_pauses() {}
    virtual void grid_passed() {}
    virtual void block_resumes() {}

    // These concern running_thread().
    virtual void thread_starts() {}
    virtual void thread_pauses() {}  // it has returned, or lets others run
    virtual void thread_resumes() {}
    virtual void at_barrier(const Site&) {}
    virtual void continued(const Site&) {}  // in a loop that holds a barrier
    virtual void looked_in_vain(const IdleLook&) {}
    virtual void warp_met(unsigned /*mask*/, unsigned /*lanes*/) {}
    virtual void read_absent_lane(const Site&, unsigned /*lane*/) {}
    virtual void overran_local(const LocalIndex&) {}
    virtual void used_unset(const Site&, const char* /*name*/, bool /*is_never_assigned*/) {}
    virtual void overflowed(const Site&) {}                                           // a signed integer
    virtual void named(Role, uintptr_t /*start*/, Describe, const char* /*name*/) {}  // an array
    virtual void printed() {}
    virtual void fenced(const Site&, bool /*only_for_block*/) {}

    virtual void entered(Region&, const Site&) {}  // before the launch's first access to it
    virtual void accessed(const Touch&) {}
    // At least once in a launch for each site that reads constants, such as the tables of virtual functions.
    virtual void read_constant(const Site&, uintptr_t /*address*/) {}
    // The address is in no living region, or the access runs over the end of one.
    virtual void strayed(Site&, uintptr_t /*address*/, size_t /*bytes*/) {}
    virtual void misaligned(const void* /*instruction*/, uintptr_t /*address*/, size_t /*alignment*/) {}

    // Only in a profiled program. It is of the block that has last run, and may follow the next block_starts.
    virtual void requested(const WarpRequest&) {}

    // These may come from the host's code. A size of 0 means that the instruction has just faulted.
    virtual void host_accessed(const void* /*instruction*/, uintptr_t /*address*/, size_t /*bytes*/, Access) {
    }
    virtual void host_compares(uintptr_t /*address*/) {}  // and swaps; the access itself follows
    virtual void object_built(uintptr_t /*address*/, uintptr_t /*table_of_functions*/) {}
    virtual void clock_read(Timer) {}
    virtual void given_to_free(const void* /*instruction*/, const Region&) {}  // or to delete
    virtual void crashed(const void* /*instruction*/, int /*signal*/) {}
};

// The loads and stores of the host's own code, which are too many to be events. A memcpy is one of each.
inline size_t host_accesses = 0;

// It ends with a null. Each thread has several events, and a vector would make them dearer.
inline Plugin* plugins[8];
inline bool every_access_is_an_event = false;

inline void add_plugin(Plugin* plugin) {
    Plugin** end = plugins;
    while (*end) ++end;
    *end = plugin;
    every_access_is_an_event |= plugin->needs_every_access();
    observers().push_back(plugin);
}

template <auto Event, class... Arguments>
[[gnu::always_inline]] inline void tell_plugins(Arguments&&... arguments) {
    for (Plugin** plugin = plugins; *plugin; ++plugin) ((*plugin)->*Event)(arguments...);
}

}  // namespace cuda_host::watched

// The loads and stores of one block's threads, with their values.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "executor/watch/regions.h"

namespace cuda_host::watched::trace {

struct Put;

struct Step {
    const Site* site;
    const Region* region;  // for an address outside every array: the nearest, or null
    uintptr_t address;
    unsigned bytes;
    bool writes;
    std::string value = {};               // empty outside every array
    std::shared_ptr<const Put> put = {};  // of a load from shared memory
    uint64_t order = 0;                   // of a store, among all that were kept track of
};

// A store to shared memory.
struct Put {
    unsigned thread;
    Place place;
    uintptr_t address;
    uint64_t number;             // among its thread's stores, from 0
    std::optional<Step> source;  // the thread's one global load since its last store
};

struct ThreadSteps {
    std::vector<Step> steps;
    uint64_t left_out = 0;  // at the end, for want of room
};

// The bytes that the question asks for, in the running launch.
inline std::vector<Span>& targets() {
    struct Targets : std::vector<Span> {};
    return immortal<Targets>();
}

class BlockSteps {
  public:
    // Keeps the steps of all threads of block blockIdx, or of one, while so many blocks run side by side.
    void start(std::optional<unsigned> only, size_t blocks_at_once);
    // Comes before the running thread makes the access.
    void add(Step step, bool is_inside, std::optional<Atomic> signal = std::nullopt);
    // Fetches the value of the last store. It must come before another thread runs.
    void settle();

    uint3 block{};
    std::vector<ThreadSteps> threads;
    // The last thread to write any of the targets, and the order of that store.
    std::optional<unsigned> writer;
    uint64_t written = 0;

  private:
    void finish_load(const Step& load);
    void finish_store(Step store);
    void keep(const Step& step);
    std::shared_ptr<const Put>* puts_at(const Step& step);

    struct Loads {
        unsigned count = 0;
        std::optional<Step> last;
    };

    std::optional<unsigned> only_;
    size_t room_ = 0;                    // for more steps
    std::optional<Step> store_, load_;   // not finished yet; the store still holds the old value
    bool is_swap_ = false;               // the store is an atomicCAS
    std::vector<Loads> loads_;           // of each thread from global memory, since its last store
    std::vector<uint64_t> stores_made_;  // by each thread
    std::map<const Region*, std::vector<std::shared_ptr<const Put>>> puts_;  // of each byte
};

}  // namespace cuda_host::watched::trace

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
};

// A store to shared memory.
struct Put {
    unsigned thread;
    Place place;
    uintptr_t address;
    std::optional<Step> source;  // the thread's one global load since its last store
};

struct ThreadSteps {
    std::vector<Step> steps;
    uint64_t left_out = 0;  // at the end, for want of room
};

class BlockSteps {
  public:
    // Keeps the steps of all threads, or of one.
    void start(std::optional<unsigned> only);
    // Comes before the running thread makes the access.
    void add(Step step, bool is_inside, std::optional<Atomic> signal = std::nullopt);
    // Fetches the value of the last store. It must come before another thread runs.
    void settle();

    std::vector<ThreadSteps> threads;
    // The last thread to write any of these bytes.
    std::vector<Span> targets;
    std::optional<unsigned> writer;

  private:
    void finish_load(const Step& load);
    void finish_store(const Step& store);
    void keep(const Step& step);
    std::shared_ptr<const Put>* puts_at(const Step& step);

    struct Loads {
        unsigned count = 0;
        std::optional<Step> last;
    };

    std::optional<unsigned> only_;
    size_t kept_ = 0;
    std::optional<Step> store_, load_;  // not finished yet; the store still holds the old value
    bool is_swap_ = false;              // the store is an atomicCAS
    std::vector<Loads> loads_;          // of each thread from global memory, since its last store
    std::map<const Region*, std::vector<std::shared_ptr<const Put>>> puts_;  // of each byte
};

}  // namespace cuda_host::watched::trace

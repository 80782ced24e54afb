#include "executor/trace/steps.h"

#include <algorithm>
#include <utility>

namespace cuda_host::watched::trace {
namespace {

constexpr size_t most_kept = 2 << 20;  // steps, which is about 200 MB
constexpr uintptr_t adjacent_hooks = 32;

std::string value_now(const Step& step) { return {reinterpret_cast<const char*>(step.address), step.bytes}; }

bool is_shared(const Step& step) { return !step.value.empty() && step.region->space == Space::shared; }

}  // namespace

void BlockSteps::start(std::optional<unsigned> only, size_t blocks_at_once) {
    block = blockIdx;
    threads.resize(size_t(blockDim.x) * blockDim.y * blockDim.z);
    for (ThreadSteps& thread : threads) {
        if (room_ == 0) thread = {};  // the next block may need the room for other threads
        thread.steps.clear();
        thread.left_out = 0;
    }
    loads_.assign(threads.size(), {});
    stores_made_.assign(threads.size(), 0);
    puts_.clear();
    writer.reset();
    only_ = only;
    room_ = most_kept / blocks_at_once;
}

void BlockSteps::add(Step step, bool is_inside, std::optional<Atomic> signal) {
    if (is_inside) step.value = value_now(step);
    // To copy a struct, GCC calls the store's hook, then the load's, and only then copies.
    const bool may_be_copy = is_inside && !step.writes && store_ && !load_ && step.bytes == store_->bytes &&
                             value_now(*store_) == store_->value;
    if (may_be_copy) {
        load_ = std::move(step);
        return;
    }
    settle();
    if (step.site->access == Access::atomic || !step.writes) {
        Step load = step;
        load.writes = false;
        finish_load(load);
    }
    if (step.writes && is_inside) {
        store_ = std::move(step);
        is_swap_ = signal == Atomic::compare;
    } else if (step.writes) {
        finish_store(step);
    }
}

void BlockSteps::settle() {
    if (!store_) return;
    Step store = *std::exchange(store_, std::nullopt);
    const std::optional<Step> load = std::exchange(load_, std::nullopt);
    const std::string old = std::exchange(store.value, value_now(store));
    const bool has_changed = store.value != old;
    const bool is_copy =
        load && load->value == store.value &&
        (has_changed ||
         uintptr_t(load->site->instruction) - uintptr_t(store.site->instruction) <= adjacent_hooks);
    if (load && is_copy) finish_load(*load);
    if (has_changed || !is_swap_) finish_store(store);
    if (load && !is_copy) finish_load(*load);
}

// A wide load from shared memory is kept in parts, if several stores have put them there.
void BlockSteps::finish_load(const Step& load) {
    if (!is_shared(load)) {
        Loads& loads = loads_[running_thread()];
        if (++loads.count == 1) loads.last = load;
        return keep(load);
    }
    const std::shared_ptr<const Put>* puts = puts_at(load);
    for (unsigned start = 0, end = 1; start < load.bytes; start = end++) {
        while (end < load.bytes && (!puts[end] || puts[end] == puts[start])) ++end;
        keep({load.site, load.region, load.address + start, end - start, false,
              load.value.substr(start, end - start), puts[start]});
    }
}

void BlockSteps::finish_store(Step store) {
    static uint64_t stores = 0;
    store.order = ++stores;
    Loads loads = std::exchange(loads_[running_thread()], {});
    const uint64_t number = stores_made_[running_thread()]++;
    if (is_shared(store)) {
        if (loads.count != 1) loads.last.reset();
        std::fill_n(puts_at(store), store.bytes,
                    std::make_shared<const Put>(
                        Put{running_thread(), store.site->place, store.address, number, loads.last}));
    }
    for (const Span& target : targets()) {
        if (!target.holds(store.address) && !Span{store.address, store.bytes}.holds(target.start)) continue;
        writer = running_thread();
        written = store.order;
    }
    keep(store);
}

void BlockSteps::keep(const Step& step) {
    if (only_ && only_ != running_thread()) return;
    ThreadSteps& thread = threads[running_thread()];
    if (room_ == 0) {
        ++thread.left_out;
    } else {
        --room_;
        thread.steps.push_back(step);
    }
}

std::shared_ptr<const Put>* BlockSteps::puts_at(const Step& step) {
    auto& puts = puts_[step.region];
    puts.resize(step.region->bytes);
    return &puts[step.address - step.region->start];
}

}  // namespace cuda_host::watched::trace

// Counts requests, sectors and wavefronts for `cuda-labs profile`.
//
// The executor runs a warp's lanes one after another. So each lane's path is recorded, up to the next
// barrier, and accesses are then matched by their instruction and by the turn of each loop that they are in.
#include <cstdlib>
#include <map>
#include <unordered_map>

#include "executor/profile/loops.h"
#include "executor/profile/requests.h"
#include "executor/runtime/limits.h"
#include "executor/watch/plugin.h"

namespace cuda_host::watched {
namespace {

// A warp with more steps than this is counted in parts, to bound the memory.
constexpr size_t most_steps = 1 << 22;

// An access, or with no bytes, the entry into a basic block.
struct Step {
    uintptr_t address;
    unsigned site;
    unsigned char bytes;
    bool is_shared;
    unsigned short piece;  // of a struct
};

struct Counts {
    uint64_t requests = 0, lanes = 0;
    uint64_t cost = 0, fewest = 0;  // sectors or wavefronts; for atomics, lanes and their different addresses
    // Of the request that wastes most.
    unsigned waste = 0, bytes = 0;
    ptrdiff_t stride = 0;
};

struct KernelTraffic {
    FlowGraph flow;
    std::map<std::pair<unsigned, bool>, Counts> at_site;  // and whether the memory is shared
    std::map<std::string, uint64_t> launches;             // by their shape
};

const char* name_of(Access access) {
    if (access == Access::atomic) return "atomic";
    return changes(access) ? "store" : "load";
}

class Traffic : public Plugin {
  public:
    void enter_block(const void* instruction) {
        const unsigned next = site_at(instruction, Access::read).number + 1;
        record({0, next, 0, false, 0});
        kernel_->flow.add_edge(std::exchange(at_[running_thread()], next), next);
    }

  private:
    bool needs_lanes_in_order() const override { return true; }
    void run_ends() override {
        using std::to_string;
        for (const auto& [number, kernel] : kernels_) {
            for (const auto& [shape, count] : kernel.launches)
                write_record({"shape", to_string(number), shape, to_string(count)});
            for (const auto& [where, counts] : kernel.at_site) {
                const Site& site = *sites()[where.first];
                write_record({"traffic", to_string(number), to_string(site.place),
                              where.second ? "shared" : "global", name_of(site.access),
                              to_string(counts.requests), to_string(counts.lanes), to_string(counts.cost),
                              to_string(counts.fewest), to_string(counts.bytes),
                              counts.stride == Request::irregular ? "" : to_string(counts.stride)});
            }
        }
    }

    void launching(const KernelCall& call) override {
        kernel_ = &kernels_[moment.kernel];
        const dim3 grid = call.shape.grid, threads = call.shape.block;
        const std::string shape =
            text("%u %u %u %u %u %u", grid.x, grid.y, grid.z, threads.x, threads.y, threads.z);
        ++kernel_->launches[shape];
    }
    void launched(const KernelCall&) override { count_warp(); }
    void block_starts(Depth) override { count_warp(); }
    void barrier_passed() override { count_warp(); }
    void thread_starts() override { at_[running_thread()] = 0; }

    void accessed(const Touch& touch) override {
        const auto& [site, region, address, bytes, signal] = touch;
        if (region.space == Space::constant) return;
        // nvcc moves a struct in pieces, unless it is aligned to its size. Their size is a guess.
        const size_t piece = site.is_struct || bytes > 16 || bytes & (bytes - 1)
                                 ? size_t(1) << __builtin_ctzll(bytes | 4)
                                 : bytes;
        for (size_t i = 0; i < bytes / piece; ++i) {
            record({address + i * piece, site.number, static_cast<unsigned char>(piece),
                    region.space == Space::shared, static_cast<unsigned short>(i)});
        }
    }

    void record(const Step& step) {
        const unsigned thread = running_thread();
        if (thread / warpSize != warp_ || ++step_count_ > most_steps) count_warp();
        warp_ = thread / warpSize;
        Lane& lane = lanes_[thread % warpSize];
        if (lane.steps.empty()) lane.start = at_[thread];
        lane.steps.push_back(step);
    }

    void count_warp() {
        for (unsigned lane = 0; lane < warpSize; ++lane) {
            FlowGraph::Walk walk(kernel_->flow, lanes_[lane].start);
            size_t expected = 0;  // lanes mostly take the same path
            for (const Step& step : lanes_[lane].steps) {
                if (step.bytes == 0) {
                    walk.go_to(step.site);
                } else {
                    const uint64_t key = walk.turn() + FlowGraph::scrambled(~uint64_t(step.site) << 17 |
                                                                            step.piece << 1 | step.is_shared);
                    expected = join(lane, step, key, expected) + 1;
                }
            }
            lanes_[lane].steps.clear();
        }
        for (const Gathered& gathered : gathered_) add(gathered);
        gathered_.clear();
        if (!by_key_.empty()) by_key_ = {};
        step_count_ = 0;
    }

    struct Gathered {
        uint64_t key;
        unsigned site;
        bool is_shared;
        Request request;
    };

    // Puts a lane into its request, and returns the index of that.
    size_t join(unsigned lane, const Step& step, uint64_t key, size_t index) {
        for (;; ++key) {  // a lane that is there already has come again, by a loop that is not known as one
            if (index >= gathered_.size() || gathered_[index].key != key)
                index = by_key_.try_emplace(key, gathered_.size()).first->second;
            if (index == gathered_.size())
                gathered_.push_back({key, step.site, step.is_shared, {0, step.bytes}});
            if (!gathered_[index].request.has(lane)) break;
        }
        gathered_[index].request.lanes |= 1u << lane;
        gathered_[index].request.addresses[lane] = step.address;
        return index;
    }

    void add(const Gathered& gathered) {
        const Request& request = gathered.request;
        const Access access = sites()[gathered.site]->access;
        const unsigned lanes = __builtin_popcount(request.lanes);
        const bool is_atomic = access == Access::atomic;
        const unsigned cost = is_atomic            ? lanes
                              : gathered.is_shared ? request.wavefronts(!changes(access))
                                                   : request.sectors();
        const unsigned fewest = is_atomic            ? request.distinct(1)
                                : gathered.is_shared ? request.fewest_wavefronts(!changes(access))
                                                     : request.fewest_sectors();
        Counts& counts = kernel_->at_site[{gathered.site, gathered.is_shared}];
        if (counts.requests++ == 0 || cost - fewest > counts.waste) {
            counts.waste = cost - fewest;
            counts.bytes = request.bytes;
            counts.stride = request.stride();
        }
        counts.lanes += lanes;
        counts.cost += cost;
        counts.fewest += fewest;
    }

    std::map<unsigned, KernelTraffic> kernels_;
    KernelTraffic* kernel_ = nullptr;
    unsigned at_[max_block_threads] = {};  // the basic block of each thread

    // The warp that is being recorded.
    unsigned warp_ = 0;
    size_t step_count_ = 0;
    struct Lane {
        unsigned start = 0;
        std::vector<Step> steps;
    } lanes_[warpSize];
    std::vector<Gathered> gathered_;
    std::unordered_map<uint64_t, size_t> by_key_;
};

Traffic* traffic;

}  // namespace
}  // namespace cuda_host::watched

// -fsanitize-coverage=trace-pc calls this in each basic block. Only a program built with it is profiled.
extern "C" void __sanitizer_cov_trace_pc() {  // NOLINT(bugprone-reserved-identifier)
    using namespace cuda_host::watched;
    if (!traffic && plugins[0]) add_plugin(traffic = new Traffic);  // after those of start.cpp
    if (stack_top) traffic->enter_block(__builtin_return_address(0));
}

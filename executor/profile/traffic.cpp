// The plug-in of `cuda-labs profile`. It has each warp recorded and played back, and writes the counts.
#include "executor/profile/counts.h"
#include "executor/profile/transfers.h"
#include "executor/runtime/limits.h"
#include "executor/watch/launches.h"

namespace cuda_host::watched {
namespace {

class Traffic : public Plugin {
  public:
    // The lanes that come after this one will be counted apart from it.
    void cut_path() {
        kernel_->was_cut = true;
        count_warp();
    }

  private:
    bool needs_every_access() const override { return false; }

    void run_ends() override {
        transfers_.write();
        if (has_run_algorithm_) write_record({"not-profiled"});
        for (const auto& [number, kernel] : kernels_) {
            const std::string name = std::to_string(number);
            for (const auto& [shape, count] : kernel.launches)
                write_record({"shape", name, shape, std::to_string(count)});
            if (kernel.was_cut) write_record({"cut", name});
            write_sites(name, kernel);
            write_blocks(name, kernel);
        }
    }

    static void write_sites(const std::string& name, const KernelCounts& kernel) {
        for (size_t number = 0; number < kernel.at_site.size(); ++number) {
            const Site& site = *sites()[number];
            const char* kind = site.access == Access::atomic ? "atomic"
                               : changes(site.access)        ? "store"
                                                             : "load";
            for (const SiteCounts& at : kernel.at_site[number]) {
                write_record({"traffic", name, std::to_string(site.place),
                              at.region->space == Space::shared ? "shared" : "global", kind,
                              std::to_string(at.region->start),
                              spaced({at.requests, at.lanes, at.cost, at.fewest, at.first_uses, at.repeats,
                                      at.bytes, at.stride_varies}),
                              at.stride == Request::irregular ? "" : std::to_string(at.stride)});
            }
        }
    }

    void write_blocks(const std::string& name, const KernelCounts& kernel) const {
        for (size_t number = 0; number < kernel.at_block.size(); ++number) {
            const BlockCounts& at = kernel.at_block[number];
            if (at.warps == 0) continue;
            const std::string hook = in_file(warp_.blocks.hook(number));
            write_record({"basic-block", name, hook, spaced({at.warps, at.lanes})});
            for (const auto& [branch, lanes] : at.idle_lanes)
                write_record({"idle", name, hook, in_file(warp_.blocks.hook(branch)), std::to_string(lanes)});
        }
    }

    static std::string spaced(std::initializer_list<uint64_t> numbers) {
        std::string words;
        for (const uint64_t number : numbers) words += std::to_string(number) + ' ';
        return words;
    }

    void copied(const Copy& copy) override { transfers_.count(copy); }

    void launching(const KernelCall&) override { kernel_ = &kernels_[moment.kernel]; }
    void launched(const KernelCall& call) override {
        has_run_algorithm_ |= algorithm_call != 0;
        if (algorithm_call) return;
        count_warp();
        running_path = nullptr;
        kernel_->loaded = {};
        kernel_->updated = {};
        size_t fixed = 0;
        for (const Region* region : running().regions) {
            if (region->space == Space::shared && region->name) fixed += region->bytes;
        }
        const dim3 grid = call.shape.grid, block = call.shape.block;
        const size_t sized = call.shape.shared_bytes;
        ++kernel_->launches[spaced({grid.x, grid.y, grid.z, block.x, block.y, block.z, fixed, sized})];
    }
    void block_starts(Depth) override { count_warp(); }
    void barrier_passed() override { count_warp(); }
    void thread_starts() override {
        follow_thread();
        at_[running_thread()] = 0;
    }
    void thread_pauses() override { running_path = nullptr; }
    void thread_resumes() override { follow_thread(); }

    void accessed(const Touch& touch) override {
        if (!running_path) return;
        const size_t bytes = touch.bytes;
        // nvcc moves a struct in pieces, unless it is aligned to its size. Their size is a guess.
        const size_t piece = touch.site.is_struct || bytes > 16 || bytes & (bytes - 1)
                                 ? size_t(1) << __builtin_ctzll(bytes | 4)
                                 : bytes;
        for (size_t offset = 0; offset < bytes; offset += piece)
            running_path->add(Step::access(touch.site, touch.region.space, piece), touch.address + offset);
    }

    void follow_thread() {
        if (algorithm_call) return;  // Thrust's runs as one thread here, which says nothing of a GPU
        const unsigned thread = running_thread();
        running_path = &warp_.paths[thread % warpSize];
        if (thread / warpSize == kernel_->warp) return;
        count_warp();
        kernel_->warp = thread / warpSize;
    }

    [[gnu::noinline]] void count_warp() {
        ++kernel_->turn;
        warp_.play(kernel_->flow, at_ + kernel_->warp * size_t(warpSize), *kernel_);
    }

    std::map<unsigned, KernelCounts> kernels_;
    KernelCounts* kernel_ = nullptr;
    Warp warp_;
    unsigned at_[max_block_threads] = {};  // the basic block of each thread
    Transfers transfers_;
    bool has_run_algorithm_ = false;
};

Traffic* traffic;
uintptr_t start_of_code;

[[gnu::noinline]] void start_profile() {
    start_of_code = image().code.start;
    Path::when_full = [] { traffic->cut_path(); };
    add_plugin(traffic = new Traffic);
}

}  // namespace
}  // namespace cuda_host::watched

// -fsanitize-coverage=trace-pc calls this in each basic block. Only a program built with it is profiled.
extern "C" void __sanitizer_cov_trace_pc() {  // NOLINT(bugprone-reserved-identifier)
    using namespace cuda_host::watched;
    if (running_path)
        return running_path->add({uint32_t(uintptr_t(__builtin_return_address(0)) - start_of_code)});
    if (!traffic && plugins[0]) start_profile();  // after the plug-ins of start.cpp
}

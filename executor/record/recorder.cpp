// For graders: records a program's buffers, copies and launches in the folder that CUDA_LABS_RECORD names,
// and follows the plan there. The trials of a plan are for trials.cpp.
#include "executor/record/recorder.h"

#include <fcntl.h>
#include <sys/time.h>
#include <unistd.h>

#include <bitset>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "executor/record/trials.h"
#include "executor/runtime/limits.h"
#include "executor/watch/launches.h"

namespace cuda_host::watched {
namespace {

// The first of a grid's side, the last two, and those where a grid that is too large may stop being needed.
bool is_landmark(unsigned index, unsigned side) {
    return index == 0 || index + 2 >= side || (index >= 7 && (index & (index + 1)) == 0);
}

// A sample lies along the first row and column of blocks, and in the far corner.
bool block_is_in_sample() {
    const bool is_last =
        blockIdx.x + 1 == gridDim.x && blockIdx.y + 1 == gridDim.y && blockIdx.z + 1 == gridDim.z;
    if (is_last || blockIdx.z > 0) return is_last;
    return (blockIdx.y == 0 && is_landmark(blockIdx.x, gridDim.x)) ||
           (blockIdx.x == 0 && is_landmark(blockIdx.y, gridDim.y));
}

class Recorder : public Plugin {
  public:
    explicit Recorder(const std::string& folder)
        : plan_(read_plan(folder)),
          buffers_(plan_.piece_bytes, record_),
          trials_(folder, plan_.trials, buffers_, record_) {
        record_.start(folder + "/record");
        if (plan_.ends_with_stdin) end_with_stdin();
        if (plan_.is_quiet && !freopen("/dev/null", "w", stdout)) _exit(2);
    }

    bool runs_kernels() const override { return !plan_.skips_launches; }

  private:
    void allocated(void* start, size_t, Kind) override {
        const Lock lock(watch_mutex);
        Region* region = region_at(uintptr_t(start));
        buffers_.number_of(region);
        // A block that is not checked would take the mark of fresh managed memory for data.
        if (region && region->space == Space::managed && !region->starts_written &&
            plan_.most_checked != UINT64_MAX) {
            memset(start, 0, region->bytes);
            region->starts_written = true;
        }
    }

    void copied(const Copy& copy) override {
        if (!plan_.piece_bytes || copy.rows != 1) return note_copy(copy);
        for (size_t done = 0; done < copy.row_bytes; done += plan_.piece_bytes) {
            Copy piece = copy;
            piece.to = static_cast<char*>(copy.to) + done;
            if (copy.from) piece.from = static_cast<const char*>(copy.from) + done;
            piece.row_bytes = std::min(plan_.piece_bytes, copy.row_bytes - done);
            note_copy(piece);
        }
    }

    void note_copy(const Copy& copy) {
        const unsigned to = buffers_.number_at(uintptr_t(copy.to)),
                       from = buffers_.number_at(uintptr_t(copy.from));
        size_t digest = 0;
        for (size_t row = 0; copy.from && !plan_.skips_launches && row < copy.rows; ++row) {
            const std::string_view bytes(static_cast<char*>(copy.to) + row * copy.to_pitch, copy.row_bytes);
            digest = digest * 31 + std::hash<std::string_view>()(bytes);
        }
        record_.add(text("%s\t%u\t%u\t%zu\t%zx\t%p", copy.from ? "copy" : "set", to, from,
                         copy.rows * copy.row_bytes, digest, copy.from));
        if (copy.from) trials_.after_copy_to(to);
        fetches_ = from && !to ? fetches_ + 1 : 0;
        if (fetches_ && launches_ >= plan_.last_launch) fetched_bytes_ += copy.rows * copy.row_bytes;
        if (fetches_ == plan_.most_fetches || (fetched_bytes_ && fetched_bytes_ >= plan_.enough_bytes))
            end_early();
        if (fetches_ == 1 && plan_.ends_with_stdin && feof(stdin) && ++late_results_ == 4) end_early();
    }

    void run_ends() override { note_host_accesses(); }
    void note_host_accesses() { record_.add(text("host\t%zu", host_accesses)); }

    [[noreturn]] void end_early() {
        run_ends();
        _exit(0);
    }

    // This comes before the launch takes the lock, which a forked process could not take again.
    bool preparing(KernelCall& call) override {
        ++launches_;
        fetches_ = fetched_bytes_ = 0;
        trials_.before_launch(launches_, call);
        const Lock lock(watch_mutex);
        dim3& grid = call.shape.grid;
        if (plan_.grid_side && call.shape.kind != Shape::algorithm) grid.x = grid.y = plan_.grid_side;
        const dim3 block = call.shape.block;
        std::string line = text("launch\t%s\t%u %u %u\t%u %u %u\t", call.name, grid.x, grid.y, grid.z,
                                block.x, block.y, block.z);
        for (const uintptr_t pointer : pointers_among(call)) line += text(" %u", buffers_.number_at(pointer));
        for (const Argument& argument : call.arguments) {
            line += '\t';
            for (size_t i = 0; argument.type == Argument::value && i < argument.bytes; ++i)
                line += text("%02x", static_cast<const unsigned char*>(argument.address)[i]);
        }
        note_host_accesses();
        record_.add(line);
        if (call.shape.kind == Shape::algorithm) record_.add("algorithm");
        in_kernel_ = !plan_.skips_launches;
        return !plan_.skips_launches;
    }

    Depth wants_block() override {
        const uint64_t blocks = uint64_t(gridDim.x) * gridDim.y * gridDim.z;
        const uint64_t threads = blocks * blockDim.x * blockDim.y * blockDim.z;
        const bool is_sample = block_is_in_sample();
        stores_.reset();
        stored_by_block_ = 0;
        if (!is_sample && threads > plan_.most_run) return Depth::skipped;
        ++counts_.blocks;
        const bool is_checked = plan_.most_checked > 0 && (is_sample || threads <= plan_.most_checked);
        return is_checked ? Depth::checked : Depth::run;
    }

    void accessed(const Touch& touch) override {
        const auto& [site, region, address, bytes, signal] = touch;
        if (region.space == Space::shared) {
            counts_.shared_loaded += changes(site.access) ? 0 : bytes;
            return;
        }
        if (&region != last_region_) last_number_ = buffers_.number_of(site.region);
        last_region_ = &region;
        Buffer& buffer = buffers_[last_number_ + buffers_.piece_of(region, address)];
        if (!changes(site.access)) {
            buffer.loaded += bytes;
            return;
        }
        buffer.stored += bytes;
        stored_by_block_ += bytes;
        counts_.most_stored = std::max(counts_.most_stored, stored_by_block_);
        if (!stores_[running_thread()]) {
            stores_[running_thread()] = true;
            ++counts_.storing_threads;
        }
    }

    void stopping(Stop, cudaError_t, const char*) override { counts_.faulted = true; }

    void launched(const KernelCall&) override {
        std::string line = text("launched\t%d\t%zu\t%zu\t%zu\t%zu", counts_.faulted, counts_.blocks,
                                counts_.storing_threads, counts_.shared_loaded, counts_.most_stored);
        for (unsigned number = 1; number <= buffers_.count(); ++number) {
            const Buffer& buffer = buffers_[number];
            if (buffer.loaded || buffer.stored)
                line += text("\t%u %zu %zu", number, buffer.loaded, buffer.stored);
        }
        record_.add(line);
        trials_.after_launch(launches_, counts_.faulted);
        for (unsigned number = 1; number <= buffers_.count(); ++number)
            buffers_[number].loaded = buffers_[number].stored = 0;
        counts_ = {};
        in_kernel_ = false;
    }

    // A menu would ask again for ever. Another program reads past the end and then does its work, so it gets
    // a quarter of a second beside its kernels, and a few results.
    static void end_with_stdin() {
        signal(SIGPROF, [](int) {
            static int ticks = 0;
            if (!feof_unlocked(stdin) || in_kernel_) return;
            static const int nowhere = open("/dev/null", O_WRONLY);
            if (nowhere >= 0) dup2(nowhere, STDOUT_FILENO);
            if (++ticks > 5) _exit(0);
        });
        const itimerval often{{0, 50000}, {0, 50000}};
        setitimer(ITIMER_PROF, &often, nullptr);  // the checker has the virtual timer
    }

    const Plan plan_;
    RecordFile record_;
    Buffers buffers_;
    Trials trials_;
    const Region* last_region_ = nullptr;
    unsigned last_number_ = 0, launches_ = 0, fetches_ = 0, late_results_ = 0;
    static inline volatile sig_atomic_t in_kernel_ = false;
    size_t fetched_bytes_ = 0, stored_by_block_ = 0;
    std::bitset<max_block_threads> stores_;  // by the threads of this block
    struct {
        bool faulted;
        size_t blocks, storing_threads, shared_loaded, most_stored;
    } counts_{};
};

}  // namespace

Plugin* make_recorder() {
    const char* folder = getenv("CUDA_LABS_RECORD");
    if (!folder) return nullptr;
    Plugin* recorder = new Recorder(folder);
    unsetenv("CUDA_LABS_RECORD");
    return recorder;
}

}  // namespace cuda_host::watched

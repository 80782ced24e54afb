// For `cuda-labs trace`: finds the thread that a question asks for, and writes its steps to the log.
//
// Who writes an element last is only known in the end. So the steps of each block are kept while it runs, and
// dropped unless it has written the element.
#include "executor/trace/tracer.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "executor/trace/page.h"
#include "executor/trace/question.h"

namespace cuda_host::watched {
namespace trace {
namespace {

constexpr unsigned most_launches_on_page = 12;

bool is_same(uint3 one, uint3 other) { return one.x == other.x && one.y == other.y && one.z == other.z; }

class Tracer : public Plugin {
  public:
    explicit Tracer(const char* question) : question_(read_question(question)) { write_record({"tracing"}); }

  private:
    // What is known of the launch that is being traced.
    struct Traced {
        uint64_t nth = 0;  // of its kernel
        unsigned kernel = 0;
        dim3 grid, block;
        bool is_cooperative = false;
        std::optional<PageWriter> page;
        std::vector<Name> names;
        std::map<std::tuple<const Region*, const TypeInfo*, std::string>, size_t> numbers;  // among those
        bool keeps_steps = false;         // of the running block
        std::vector<BlockSteps> paused;   // at grid.sync()
        std::optional<BlockSteps> found;  // the answer so far; its `writer` is the thread
    };

    // ---- The host's calls, by which an output can be followed back to an allocation

    void allocated(void* start, size_t, Kind) override {
        const Lock lock(watch_mutex);
        const Region* region = region_at(uintptr_t(start));
        number_allocation(region);
        if (region && question_.allocation && allocation_number(region) == question_.allocation)
            byte_ = region->start + question_.offset;
    }

    void copied(const Copy& copy) override {
        if (!question_.asks_for_copies) return;
        const auto end = [](const void* pointer, size_t pitch) {
            const Region* region = region_at(uintptr_t(pointer));
            const bool is_device = region && region->space != Space::pinned;
            return text("%u %zu %zu", is_device ? allocation_number(region) : 0,
                        is_device ? uintptr_t(pointer) - region->start : 0, pitch);
        };
        write_record({"copy", text("%zu", running().number), end(copy.to, copy.to_pitch),
                      end(copy.from, copy.from_pitch), text("%zu", copy.row_bytes), text("%zu", copy.rows)});
    }

    // ---- A launch

    void launching(const KernelCall& call) override {
        const uint64_t nth = count_launch(call);
        const bool is_in_range = question_.first <= running().number && running().number <= question_.last;
        if (!is_in_range && (nth == 0 || nth != question_.launch)) return;
        traced_.emplace(Traced()).nth = nth;
        traced_->kernel = moment.kernel;
        traced_->grid = call.shape.grid;
        traced_->block = call.shape.block;
        traced_->is_cooperative = call.shape.kind == Shape::cooperative;
        if (question_.page && ++pages_ <= most_launches_on_page) traced_->page.emplace();
        targets().clear();
        if (byte_) targets().push_back({byte_, 1});
    }

    // Which launch of its kernel this is, or 0 for another kernel than the question's.
    uint64_t count_launch(const KernelCall& call) {
        if (call.shape.kind == Shape::algorithm) return 0;
        std::string name = call.kernel ? "@" + in_file(call.kernel) : call.name;
        name.erase(std::remove(name.begin(), name.end(), ' '), name.end());
        if (question_.kernels.empty()) return ++launches_[name];
        const std::string bare = name.substr(0, name.find('<'));
        for (const std::string& spelling : {name, bare, bare.substr(bare.rfind(':') + 1)}) {
            if (question_.kernels.count(spelling)) return ++launches_[""];
        }
        return 0;
    }

    void launched(const KernelCall&) override { finish_launch(); }
    void run_ends() override {
        finish_launch();
        for (const auto& [kernel, count] : launches_) write_record({"launches", text("%zu", count)});
    }

    void finish_launch() {
        if (!traced_) return;
        if (traced_->keeps_steps) finish_block(*traced_, steps_);
        for (BlockSteps& paused : traced_->paused) finish_block(*traced_, paused);
        for (const Region* region : variables()) {  // no thread has written one that none has touched
            if (targets().empty() && region->space != Space::shared) name_variable(*region);
        }
        write_launch(*traced_);
        traced_.reset();
    }

    void write_launch(const Traced& traced) const {
        for (const Name& name : traced.names) write_name(name);
        if (traced.page) traced.page->write_requests();
        const dim3 grid = traced.grid, block = traced.block;
        std::vector<std::string> record{
            "trace",
            text("%zu", running().number),
            text("%u", traced.kernel),
            text("%zu", traced.nth),
            text("%u %u %u %u %u %u", grid.x, grid.y, grid.z, block.x, block.y, block.z),
            traced.found ? write_found(*traced.found) : "",
            text("%d", traced.page && traced.page->has_all_stores())};
        for (const Span& target : targets()) record.push_back(text("%zu %zu", target.start, target.bytes));
        write_record(record);
    }

    // Returns which thread it is.
    std::string write_found(const BlockSteps& found) const {
        const unsigned writer = found.writer.value_or(0);
        ptrdiff_t left = question_.page ? page_steps : 0;
        for (unsigned thread = 0; thread < found.threads.size(); ++thread) {
            const ThreadSteps& steps = found.threads[thread];
            const Kept kept =
                thread == writer || ptrdiff_t(steps.steps.size()) < left ? Kept::all : Kept::stores;
            if (kept == Kept::all || question_.page)
                left -= ptrdiff_t(write_thread(found.block, thread, steps, kept));
        }
        return text("%u %u %u %u", found.block.x, found.block.y, found.block.z, writer);
    }

    // ---- Names

    void named(Role role, uintptr_t start, Describe describe, const char* name) override {
        if (!traced_) return;
        if (role != Role::struct_parameter) return add_name({name, role, start, &type_from(describe)});
        std::vector<Name> pointers;
        add_pointers_in(name, start, type_from(describe), pointers);
        for (const Name& pointer : pointers) add_name(pointer);
    }

    void entered(Region& region, const Site&) override { name_variable(region); }
    void name_variable(const Region& region) {
        if (region.describe) named(Role::variable, region.start, region.describe, region.name);
    }

    void add_name(const Name& name) {
        if (!traced_) return;
        const Region* region = region_at(name.start);
        if (!region && name.role >= Role::local) return;
        const auto [found, is_new] =
            traced_->numbers.try_emplace({region, name.type, name.name}, traced_->names.size());
        if (!is_new) {
            Name& known = traced_->names[found->second];
            if (known.role == Role::local && known.start != name.start) known.role = Role::moving_local;
            if (known.role == Role::moving_local) known.start = std::min(known.start, name.start);
            return;
        }
        traced_->names.push_back(name);
        if (name.role == Role::moving_local || (name.role == Role::local && !targets().empty())) return;
        if (const auto target = find_element(question_.element, name)) targets().push_back(*target);
    }

    // ---- A block

    void block_starts(Depth depth) override {
        if (!traced_) return;
        Traced& traced = *traced_;
        if (traced.keeps_steps) finish_block(traced, steps_);
        const auto paused = std::find_if(traced.paused.begin(), traced.paused.end(),
                                         [](const BlockSteps& one) { return is_same(one.block, blockIdx); });
        const bool is_wanted = (traced.page && traced.page->has_room()) || may_hold_answer(blockIdx);
        traced.keeps_steps = paused != traced.paused.end() || (is_wanted && depth != Depth::skipped);
        if (paused != traced.paused.end()) {
            steps_ = std::move(*paused);
            traced.paused.erase(paused);
        } else if (traced.keeps_steps) {
            steps_.start(question_.page ? std::nullopt : asked_thread(),
                         traced.is_cooperative ? size_t(gridDim.x) * gridDim.y * gridDim.z : 1);
        }
    }

    void block_pauses() override {
        if (traced_ && std::exchange(traced_->keeps_steps, false))
            traced_->paused.push_back(std::exchange(steps_, {}));
    }

    bool may_hold_answer(uint3 block) const {
        return question_.block ? is_same(*question_.block, block) : byte_ || !question_.element.empty();
    }

    std::optional<unsigned> asked_thread() const {
        if (!question_.thread) return std::nullopt;
        const auto [x, y, z] = *question_.thread;
        return x + blockDim.x * (y + blockDim.y * z);
    }

    void finish_block(Traced& traced, BlockSteps& steps) const {
        steps.settle();
        if (traced.page) traced.page->write_block(steps.block, steps.threads);
        if (question_.thread) steps.writer = asked_thread();
        const bool is_later = !traced.found || steps.written > traced.found->written;
        if (!steps.writer || !is_later || !may_hold_answer(steps.block)) return;
        if (!traced.found) traced.found.emplace();
        std::swap(*traced.found, steps);
    }

    void requested(const WarpRequest& request) override {
        if (traced_ && traced_->page) traced_->page->add_request(last_block_, request);
    }

    // ---- A thread

    bool keeps_steps() const { return traced_ && traced_->keeps_steps; }

    void accessed(const Touch& touch) override {
        const auto& [site, region, address, bytes, signal] = touch;
        if (keeps_steps())
            steps_.add({&site, &region, address, unsigned(bytes), changes(site.access)}, true, signal);
    }

    void strayed(Site& site, uintptr_t address, size_t bytes) override {
        if (!keeps_steps()) return;
        const Region* region = region_at(address);
        for (const Region* variable : variables()) {
            if (!region && is_near(*variable, ptrdiff_t(address - variable->start))) region = variable;
        }
        if (!region) region = site.region;
        if (region) name_variable(*region);
        steps_.add({&site, region, address, unsigned(bytes), changes(site.access)}, false);
    }

    void thread_pauses() override {
        steps_.settle();
        last_block_ = blockIdx;
    }
    void region_removed(Region&) override { steps_.settle(); }

    const Question question_;
    std::map<std::string, uint64_t> launches_;  // of each kernel
    uintptr_t byte_ = 0;                        // the question's, once it is allocated
    unsigned pages_ = 0;
    std::optional<Traced> traced_;
    BlockSteps steps_;
    uint3 last_block_{};  // of which a thread has run
};

}  // namespace
}  // namespace trace

Plugin* make_tracer() {
    const char* question = getenv("CUDA_LABS_TRACE");
    if (!question) return nullptr;
    Plugin* tracer = new trace::Tracer(question);
    unsetenv("CUDA_LABS_TRACE");
    return tracer;
}

}  // namespace cuda_host::watched

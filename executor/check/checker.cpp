// Hands each event to the file here that looks for one kind of mistake.
#include "executor/check/checker.h"

#include "executor/check/barriers.h"
#include "executor/check/copies.h"
#include "executor/check/crashes.h"
#include "executor/check/deadlocks.h"
#include "executor/check/differences.h"
#include "executor/check/endless.h"
#include "executor/check/grid_barriers.h"
#include "executor/check/host_races.h"
#include "executor/check/leaks.h"
#include "executor/check/locals.h"
#include "executor/check/missing_waits.h"
#include "executor/check/objects.h"
#include "executor/check/refusals.h"
#include "executor/check/signals.h"
#include "executor/check/stream_races.h"
#include "executor/check/unwritten.h"

namespace cuda_host::watched {
namespace {

class Checker : public Plugin {
    bool needs_every_access() const override { return false; }
    void exiting() override {
        report_lost_printing();
        report_leaks();
    }
    void run_ends() override { write_counts(); }
    void crashed(const void* instruction, int signal) override { report_crash(instruction, signal); }

    // ---- Memory

    void region_added(Region& region) override {
        make_pages(region);
        make_fresh(region);
        if (stack_top) return;
        close_region(region);
        if (arena.holds(region.start)) note_allocation(region);
    }
    void region_removed(Region& region) override {
        settle_last_write();
        settle_last_swap();
        if (!stack_top) forget_pages(region);  // the running launch still lists them
    }
    void freeing(void*, Kind) override { waited({Wait::host_for_device}); }
    void given_to_free(const void* instruction, const Region& region) override {
        report_wrong_free(instruction, region);
    }
    void host_accessed(const void* instruction, uintptr_t address, size_t bytes, Access access) override {
        host_access(instruction, address, bytes, access);
    }
    void host_compares(uintptr_t address) override { excuse_hosts_guess(address); }
    void object_built(uintptr_t address, uintptr_t table) override { note_built_object(address, table); }

    // ---- The host's calls

    void clock_read(Timer timer) override { check_clock(timer); }
    void copying(const Copy& copy) override { check_copy(copy); }
    void copied(const Copy& copy) override { finish_copy(copy); }
    void refused(const Refusal& refusal) override {
        const Lock lock(watch_mutex);
        report_refusal(refusal);
    }
    void stream_created(cudaStream_t stream, bool waits_for_default_stream) override {
        const Lock lock(watch_mutex);
        has_streams = true;
        add_stream(stream, waits_for_default_stream);
    }
    void destroyed(const void* handle) override {
        const Lock lock(watch_mutex);
        forget_handle(handle);
    }
    void timed(cudaEvent_t stop) override {
        const Lock lock(watch_mutex);
        check_elapsed_time(stop);
    }
    void waited(const Wait& wait) override {
        const Lock lock(watch_mutex);
        follow(wait);
    }
    // A callback may tell the host that its stream has come this far, in ways that are not seen here.
    void calling_back(cudaStream_t stream) override { waited({Wait::host_for_stream, stream}); }

    // ---- A launch

    void launching(const KernelCall& call) override {
        launch_ = issue(call.shape.stream, running().place, moment.kernel);
        has_started_ = false;
        note_large_block(call.shape.block);
        begin_order();
        start_timing_threads();
    }
    void launched(const KernelCall& call) override {
        withdraw_long_thread();
        report_stuck_blocks();
        if (!has_started_ && is_first("unwatched", moment.kernel)) write_record({"unwatched", call.name});
        sum_up_accesses();
        forget_written_shared();
        for (Region* region : running().regions) close_region(*region);
    }
    // No access of this launch can race with them any more.
    void sum_up_accesses() {
        settle_last_write();
        settle_last_swap();
        for (const auto& [region, offset] : touched_pages()) {
            Page& page = page_at(*region, offset);
            for (const Use& use : page.sum_up(launch_)) {
                if (region->space == Space::shared) break;
                if (changes(use.access)) page.mark_written(use.bytes);
                add_use(*region, offset, use);
            }
        }
        touched_pages().clear();
    }
    void stopping(Stop stop, cudaError_t error, const char* reason) override {
        follow({Wait::host_for_device});  // every later wait fails, and so is not seen
        report_stop(stop, error, reason);
    }

    // The blocks after a stuck one run only to see whether they would free it.
    Depth wants_block() override { return has_stuck_blocks() ? Depth::run : Depth::checked; }
    void block_starts(Depth depth) override {
        has_started_ = true;
        depth_ = depth;
        look_after_stuck_blocks();
        leave_barrier();
        forget_written_shared();
        begin_block();
    }
    void block_pauses() override { note_written_shared(); }
    void grid_passed() override {
        sum_up_accesses();
        begin_order();
    }
    void block_resumes() override { recall_written_shared(); }
    void barrier_passed() override {
        leave_barrier();
        pass_barrier();
    }

    // ---- A thread

    void thread_starts() override {
        switch_to_running_thread();
        last_swapped[running_thread()] = 0;
    }
    void thread_pauses() override {
        settle_last_write();
        settle_last_swap();
    }
    void thread_resumes() override { switch_to_running_thread(); }
    void at_barrier(const Site& site) override { come_to_barrier(site); }
    void warp_met(unsigned mask, unsigned lanes) override {
        circling_looks = 0;
        pass_meeting(mask, lanes);
    }
    void continued(const Site& site) override { remember_continue(site); }
    void looked_in_vain(const IdleLook& look) override { follow_idle_look(look); }
    void read_absent_lane(const Site& site, unsigned lane) override { report_absent_lane(site, lane); }
    void differs(const Difference& difference) override { report_difference(difference); }
    void overran_local(const LocalIndex& access) override { report_local_overrun(access); }
    void used_unset(const Site& site, const char* name, bool is_never_assigned) override {
        report_unset(site, name, is_never_assigned);
    }
    void overflowed(const Site& site) override { note_overflow(site); }
    void printed() override { note_printing(launch_); }
    void fenced(const Site& site, bool only_for_block) override {
        launch_.has_fenced |= !only_for_block;
        check_fence(site, only_for_block ? Scope::block : Scope::device);
    }

    void entered(Region& region, const Site& site) override {
        open_region(region);
        if (!region.name) return;
        if (region.space == Space::shared) check_shared_bytes();
        check_passed_variable(region, site);
    }
    void accessed(const Touch& touch) override {
        if (changes(touch.site.access)) settle_last_write();
        if (depth_ != Depth::checked) return;
        if (touch.signal || is_unlocking(touch)) return check_signal(touch);
        check_access(touch.region, touch.site, touch.address, touch.bytes, !changes(touch.site.access));
    }
    void read_constant(const Site& site, uintptr_t address) override { check_virtual_call(site, address); }
    void strayed(Site& site, uintptr_t address, size_t bytes) override { check_stray(site, address, bytes); }
    void misaligned(const void* instruction, uintptr_t address, size_t alignment) override {
        report_misaligned(instruction, address, alignment);
    }

    Operation launch_{};
    bool has_started_ = false;  // a kernel that was compiled without the hooks tells of no block
    Depth depth_ = Depth::checked;
};

}  // namespace

Plugin* make_checker() { return new Checker; }

}  // namespace cuda_host::watched

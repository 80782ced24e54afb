// Which accesses of the running block its fences have put before all that a thread does next.
#pragma once

#include "executor/check/order.h"

namespace cuda_host::watched {

// Who can count on a fence: __threadfence_block() is for the block, and the other two are for the device.
enum class Scope { block, device };

// The scope that is needed to order an earlier access before a later one of the running block.
inline Scope scope_for(Cell earlier) { return earlier < times.block_start ? Scope::device : Scope::block; }

// The accesses that a fence covers: its thread's own, and those which that thread had already waited for.
struct Fenced {
    unsigned thread = 0;
    Cell own = 0, warp = 0, block = 0;

    Cell latest() const { return std::max({own, warp, block}); }
    bool covers(Cell cell) const {
        return cell < block || (thread_of(cell) / warpSize == thread / warpSize && cell < warp) ||
               (thread_of(cell) == thread && cell < own);
    }
};

// How an atomic or a volatile store stood to the accesses before it.
struct Handover {
    Fenced waited_for;  // all that a fence just before it would have covered
    Fenced for_block, for_device;
    Place narrow_fence;  // the last __threadfence_block()

    const Fenced& fenced(Scope scope) const { return scope == Scope::block ? for_block : for_device; }
};

void pass_fence(Scope scope, Place place);
// A barrier or a meeting after a fence lets any of its threads release what was done before it.
void share_fences_in_block(Cell previous_barrier);
void share_fences_in_warp(unsigned warp, Cell time);

// These concern the running thread.
bool has_fenced(Cell since = 0);
Handover handover_now();

}  // namespace cuda_host::watched

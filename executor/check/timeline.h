// The order of launches, copies and the host, as streams, events and waits give it.
#pragma once

#include "executor/check/shadow.h"

namespace cuda_host::watched {

void add_stream(cudaStream_t stream, bool waits_for_default_stream);
void forget_handle(const void* stream_or_event);
void follow(const Wait& wait);

// Puts the launch or copy of this `moment` into its stream.
Operation issue(cudaStream_t stream, Place place, unsigned kernel);

void wait_for_all_before_last();  // by the host

bool host_has_waited_for(const Operation& operation);
bool host_has_waited_for(cudaEvent_t event);
bool comes_before_last(const Operation& operation);  // the one that was issued last

// Where the host has since waited for a stream with nothing in it, or 0.
Place idle_wait_after(const Operation& operation);

// Some operations, until the host has waited for them.
class Unwaited {
  public:
    void add(const Operation& operation);
    const Operation* latest();  // null if there is none

  private:
    std::vector<Operation> operations_;
};

Unwaited& unwaited_launches();

}  // namespace cuda_host::watched

#include "executor/check/missing_waits.h"

#include <map>

namespace cuda_host::watched {
namespace {

struct Reading {
    uint64_t operations;  // before it
    Place place;          // only if a launch was running
    bool was_made;
};

struct Printing {
    Unwaited launches;
    uint64_t last_launch = 0;
    std::map<unsigned, Place> of_kernel;
};

}  // namespace

void check_clock(Timer timer) {
    static __thread Reading readings[size_t(Timer::count)];
    Reading& reading = readings[size_t(timer)];
    const Reading before = std::exchange(reading, {moment.operation, 0, true});
    const Operation* launch = unwaited_launches().latest();
    if (!before.was_made || !launch || launch->number <= before.operations) return;
    reading.place = here();
    // One reading after another at the same place is a deadline or a time stamp, and measures nothing.
    if (reading.place == before.place) return excuse(reading.place);
    if (!is_first("early-time", reading.place)) return;
    report({"early-time",
            "the clock is read before the kernel has ended",
            reading.place,
            "the time since its last reading covers the launch, but not the kernel's work",
            {{launch->place, "the kernel is launched here"}},
            "A launch returns at once. Call cudaDeviceSynchronize() before this line.",
            "",
            by_host | at_caller,
            reading.place,
            launch->kernel});
}

void check_elapsed_time(cudaEvent_t stop) {
    if (host_has_waited_for(stop)) return;
    const Place place = here();
    if (!is_first("early-time", place)) return;
    report({"early-time",
            "an event's time is read before it has happened",
            place,
            "nothing waits for the second event, so a GPU may return cudaErrorNotReady and set no time",
            {},
            "Call cudaEventSynchronize on the second event before this line."});
}

void note_printing(const Operation& launch) {
    Printing& printing = immortal<Printing>();
    if (std::exchange(printing.last_launch, launch.number) == launch.number) return;
    printing.launches.add(launch);
    if (Place& place = printing.of_kernel[launch.kernel]; !place) place = here();
}

void report_lost_printing() {
    Printing& printing = immortal<Printing>();
    const Operation* launch = printing.launches.latest();
    if (!launch || !is_first("lost-output", launch->place)) return;
    report({"lost-output",
            "the program ends without waiting for this kernel's output",
            launch->place,
            "a GPU shows what a kernel prints only when the host waits for it",
            {{printing.of_kernel[launch->kernel], "the kernel prints here"}},
            "Call cudaDeviceSynchronize() after this launch.",
            "",
            by_host,
            0,
            launch->kernel});
}

}  // namespace cuda_host::watched

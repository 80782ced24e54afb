#include "common/run/simulation.h"

#include <algorithm>

#include "common/run/progress.h"

namespace lab {
namespace {

// A stretch is the steps between two looks at the clock. The first is sized for the slowest engine, so that
// a small problem is timed in one piece, and later ones grow until they take a noticeable time.
constexpr double updates_in_first_stretch = 1e8;
constexpr double seconds_per_stretch = 0.1;

}  // namespace

double simulate(Stepper& stepper, const Schedule& schedule, const std::function<void(int step)>& snapshot) {
    Progress progress(schedule.unit, schedule.steps);
    const int pass = stepper.steps_per_pass();
    long stretch = progress.is_watched() ? pass * (1 + long(updates_in_first_stretch / schedule.cells / pass))
                                         : schedule.steps;
    double seconds = 0;
    if (schedule.every > 0) snapshot(0);
    for (int done = 0; done < schedule.steps;) {
        int steps = int(std::min<long>(stretch, schedule.steps - done));
        if (schedule.every > 0) steps = std::min(steps, schedule.every - done % schedule.every);
        const double taken = stepper.advance(steps);
        seconds += taken;
        done += steps;
        if (schedule.every > 0 && done % schedule.every == 0) snapshot(done);
        if (steps == stretch && taken < seconds_per_stretch) stretch *= 4;
        progress.update(done);
    }
    return seconds;
}

}  // namespace lab

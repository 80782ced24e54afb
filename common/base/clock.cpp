#include "common/base/clock.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <sstream>
#include <string>

namespace lab {
namespace {

const Stopwatch since_static_initialisation;

// The kernel keeps the start in whole ticks of 10 ms, so this may be short by one tick. 0 if unknown.
double age_by_kernel() {
    std::string status;
    std::getline(std::ifstream("/proc/self/stat"), status);
    std::istringstream fields(status.substr(status.rfind(')') + 1));  // the name before it may hold spaces
    std::string skipped;
    for (int field = 3; field < 22; field++) fields >> skipped;
    double start_tick = 0;
    timespec now{};
    if (!(fields >> start_tick) || clock_gettime(CLOCK_BOOTTIME, &now) != 0) return 0;
    return double(now.tv_sec) + 1e-9 * double(now.tv_nsec) - (start_tick + 1) / double(sysconf(_SC_CLK_TCK));
}

}  // namespace

double seconds_since_process_start() {
    return std::max(age_by_kernel(), since_static_initialisation.seconds());
}

}  // namespace lab

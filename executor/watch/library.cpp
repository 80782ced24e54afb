// The clocks and the printing of the C and C++ libraries, which compile/watched-symbols.txt sends here.
#include <sys/time.h>

#include <chrono>
#include <cstdarg>
#include <ctime>

#include "executor/watch/plugin.h"

namespace {

using cuda_host::watched::Timer;

// Tells of the reading, and passes it on.
template <class Time>
Time reading_of(Timer timer, Time time) {
    using namespace cuda_host::watched;
    if (stack_top) return time;
    const Lock lock(watch_mutex);
    tell_plugins<&Plugin::clock_read>(timer);
    return time;
}

}  // namespace

// Weak, since a variable or a function of the program with one of these names is renamed too.
extern "C" {

[[gnu::weak]] clock_t cuda_watched_clock() {
    return cuda_host::runs_kernel ? clock64() : reading_of(Timer::clock, clock());
}
[[gnu::weak]] time_t cuda_watched_time(time_t* out) { return reading_of(Timer::time, time(out)); }
[[gnu::weak]] int cuda_watched_gettimeofday(timeval* out, struct timezone* zone) {
    return reading_of(Timer::time_of_day, gettimeofday(out, zone));
}
[[gnu::weak]] int cuda_watched_clock_gettime(clockid_t id, timespec* out) {
    return reading_of(Timer::timespec, clock_gettime(id, out));
}
[[gnu::weak]] int cuda_watched_timespec_get(timespec* out, int base) {
    return reading_of(Timer::timespec, timespec_get(out, base));
}
// A time_point is returned as its count is.
[[gnu::weak]] int64_t cuda_watched_steady_clock() {
    return reading_of(Timer::steady, std::chrono::steady_clock::now().time_since_epoch().count());
}
[[gnu::weak]] int64_t cuda_watched_system_clock() {
    return reading_of(Timer::system, std::chrono::system_clock::now().time_since_epoch().count());
}
// OpenMP promises only seconds since some moment, so this needs none of its library.
[[gnu::weak]] double cuda_watched_omp_get_wtime() {
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now().time_since_epoch();
    return reading_of(Timer::openmp, seconds.count());
}

[[gnu::weak]] int cuda_watched_printf(const char* format, ...) {
    using namespace cuda_host::watched;
    if (stack_top) tell_plugins<&Plugin::printed>();
    va_list arguments;
    va_start(arguments, format);
    const int count = vprintf(format, arguments);
    va_end(arguments);
    return count;
}
}

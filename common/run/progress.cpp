#include "common/run/progress.h"

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <iomanip>

#include "common/base/errors.h"

namespace lab {

Progress::Progress(std::string unit, long long total)
    : unit_(std::move(unit)), total_(total), on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
    if (drawn_) std::fputs("\r\033[K", stderr);
}

void Progress::update(long long done) {
    const double now = elapsed_.seconds();
    if (!on_terminal_ || now < next_drawing_ || done <= 0) return;
    // The cursor goes back to the start, so that a note overwrites the line and is not appended to it.
    std::fprintf(stderr, "\r\033[K%s\r", progress_line(unit_, done, total_, now).c_str());
    drawn_ = true;
    next_drawing_ = now + 0.2;
}

std::string progress_line(const std::string& unit, long long done, long long total, double seconds) {
    const double rate = double(done) / seconds;
    const std::string pace =
        text(unit, ", ", std::fixed, std::setprecision(rate < 10 ? 1 : 0), rate, ' ', unit, "/s");
    if (done > total) return text(done, ' ', pace);
    const long long left = std::llround(double(total - done) / rate);
    return text(done, " of ", total, ' ', pace, ", ", left / 60, ':', left % 60 / 10, left % 10, " left");
}

}  // namespace lab

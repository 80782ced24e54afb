// make bench: each engine on random plates.
#include "common/bench/bench.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "../program/engines.h"
#include "common/base/errors.h"

namespace stencil {
namespace {

namespace bench = lab::bench;

constexpr double operations_per_cell = 5;  // four sums and a product, none of which may be fused

// Takes the tuned engine through full passes and a remainder.
constexpr int checked_steps = 67;

Plate start(Extent size) { return random_plate(size, 1); }

Plate after(Simulation& engine, Extent size, int steps) {
    engine.advance(steps);
    Plate plate(size);
    engine.read(plate);
    return plate;
}

// The course kernels would take a minute on a large plate, so they run `course_steps`, and are scaled.
void measure(Extent wanted, int steps, const std::vector<int>& course_blocks, int course_steps) {
    const auto bytes = [&](int rows) {
        return 2.0 * sizeof(double) * array_length(strip_layout({wanted.x, rows}));
    };
    const Extent size{wanted.x, bench::halved_to_fit(wanted.y, bytes)};
    const std::string work = lab::text("stencil ", size.x, "x", size.y, ", ", steps, " steps");
    const double updates = double(cells(size)) * steps;
    const double limit = updates * operations_per_cell / bench::double_adds_per_second();

    // Small plates are checked against the serial engine, and large ones against the course kernels.
    const bool small = cells(size) <= 1 << 20;
    const int checked = small ? steps : checked_steps;
    const Plate expected =
        after(*(small ? make_serial(start(size)) : make_course(start(size), {}, 16)), size, checked);

    std::pair<double, int> best{0, 0};
    for (int block : course_blocks) {
        const auto engine = make_course(start(size), {}, block);
        if (small) bench::require_correct(after(*engine, size, checked) == expected, work + ", course");
        const std::pair timed{bench::median_seconds([&] { return engine->advance(course_steps); }), block};
        best = best.second == 0 ? timed : std::min(best, timed);
    }
    const double course = best.first * steps / course_steps;
    if (best.second != 0) {
        bench::print(
            {work, lab::text("course, block ", best.second), course, updates, "updates/s", course, limit});
    }

    // The timed runs go on from the checked plate, since making another takes longer than they do.
    auto engine = make_tuned(start(size));
    bench::require_correct(after(*engine, size, checked) == expected, work + ", tuned");
    const double tuned = bench::median_seconds([&] { return engine->advance(steps); });
    bench::print({work, "tuned", tuned, updates, "updates/s", course, limit});
    if (wanted.x != wanted.y) return;
    engine.reset();  // the program needs its memory
    bench::print_command(
        lab::text("2d-stencil random:1 ", steps, ' ', size.x, ' ', size.y, " 1 1 /dev/null --engine tuned"),
        updates, "updates/s");
}

void measure_all() {
    measure({512, 512}, 100, {4, 8, 12, 16, 24, 32}, 100);
    measure({4096, 4096}, 960, {8, 16, 32}, 24);
    measure({16384, 16384}, 960, {16}, 4);
    measure({16385, 16383}, 960, {}, 1);
}

}  // namespace
}  // namespace stencil

int main(int argc, char** argv) { return lab::bench::run(argc, argv, stencil::measure_all); }

// make bench: each engine on full random boards.
#include "common/bench/bench.h"

#include "../program/engines.h"
#include "common/base/errors.h"

namespace life {
namespace {

namespace bench = lab::bench;

constexpr double logic_operations_per_cell = 7.5 / 32;  // see tuned/rule.cuh

// Takes both tuned kernels through full passes and a partial one.
constexpr int checked_generations = 43;

Board after(Simulation& engine, Extent size, int generations) {
    Board board(size);
    engine.advance(generations);
    engine.read(board);
    return board;
}

// Against the course kernels. Their ints would not fit every card, so of a huge board they get the last rows.
void check_tuned(const Board& start, const std::string& work) {
    const Extent size = start.size();
    const int rows = bench::halved_to_fit(std::min(size.x, 300'000'000 / size.y),
                                          [&](int some) { return 8.0 * some * size.y; });
    const int skipped = size.x - rows;
    const size_t words = rows * Board::row_words(size);
    Board part({rows, size.y});
    std::copy_n(start.row(skipped), words, part.row(0));
    const Board expected = after(*make_course(part, {}, {}), part.size(), checked_generations);
    const Board tuned = after(*make_tuned(start), size, checked_generations);
    const int spoiled = skipped > 0 ? checked_generations : 0;
    const bool same =
        std::equal(expected.row(spoiled), expected.row(0) + words, tuned.row(skipped + spoiled));
    bench::require_correct(same, work + ", tuned");
}

// The course kernels would take minutes on a large board, so they run `course_generations`, and are scaled.
void measure(Extent wanted, int generations, const std::vector<int>& course_blocks, int course_generations) {
    // The course kernels need two ints a cell, and the tuned engine two bits.
    const auto bytes = [&](int rows) { return (course_blocks.empty() ? 0.25 : 8.25) * rows * wanted.y; };
    const Extent size{bench::halved_to_fit(wanted.x, bytes), wanted.y};
    const Board start = random_board(size, 1);
    const std::string work = lab::text("life ", size.x, "x", size.y, ", ", generations, " generations");
    const double updates = double(size.x) * size.y * generations;
    const double limit = updates * logic_operations_per_cell / bench::logic_operations_per_second();
    check_tuned(start, work);

    double course = 0;
    int best_block = 0;
    for (int block : course_blocks) {
        const auto engine = make_course(start, {}, block);
        bench::require_correct(after(*engine, size, 2) == after(*make_tuned(start), size, 2),
                               work + ", course");
        const double seconds = bench::median_seconds([&] { return engine->advance(course_generations); });
        if (best_block == 0 || seconds < course) {
            course = seconds;
            best_block = block;
        }
    }
    if (best_block != 0) {
        course *= double(generations) / course_generations;
        bench::print(
            {work, lab::text("course, block ", best_block), course, updates, "updates/s", course, limit});
    }
    // Each run starts from the random board, since a settled one draws less power and may run faster.
    const double tuned = bench::median_seconds([&] { return make_tuned(start)->advance(generations); });
    bench::print({work, "tuned", tuned, updates, "updates/s", course, limit});
    if (wanted.x != wanted.y) return;
    bench::print_command(lab::text("game-of-life random:1 ", generations, ' ', size.x, ' ', size.y,
                                   " /dev/null --engine tuned"),
                         updates, "updates/s");
}

void measure_all() {
    const Board small = random_board({512, 512}, 1);
    const Board expected = after(*make_serial(small), small.size(), 100);
    bench::require_correct(after(*make_course(small, {}, {}), small.size(), 100) == expected, "life, course");

    measure({512, 512}, 100, {4, 8, 12, 16, 24, 32}, 100);
    measure({4096, 4096}, 1024, {16, 32}, 16);
    measure({16384, 16384}, 1024, {16, 32}, 4);
    measure({16385, 16383}, 1024, {}, 0);
    measure({65536, 65536}, 1024, {}, 0);
}

}  // namespace
}  // namespace life

int main(int argc, char** argv) { return lab::bench::run(argc, argv, life::measure_all); }

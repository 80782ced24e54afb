#include "printout.h"

#include <array>
#include <iomanip>

#include "common/base/errors.h"

namespace matmul {
namespace {

using lab::text;

std::string milliseconds(double seconds) { return text(std::fixed, std::setprecision(4), 1e3 * seconds); }
std::string ratio(double value) { return text(std::fixed, std::setprecision(2), value); }
std::string error(double value) { return text(std::scientific, std::setprecision(1), value); }

std::string baseline(const Arguments& arguments) {
    return text("one thread, sums in double, loops in ",
                arguments.baseline == LoopOrder::handout ? "the handout's i-j-k" : "i-k-j", " order");
}

using Cells = std::array<std::string, 9>;

const Cells headings{"   N",       "tile",           "     CPU ms", " kernel ms", "transfer ms",
                     "  speed-up", "with transfers", "  error",     "  test"};

std::string table_line(const Cells& cells) {
    std::string line = "|";
    for (size_t i = 0; i < cells.size(); i++)
        line += text(' ', std::setw(headings[i].size()), cells[i], " |");
    return line + '\n';
}

}  // namespace

std::string printout(const Arguments& arguments, int n, const Figures& figures) {
    std::string lines = text("Matrix size: ", n, " x ", n, ", ");
    lines += arguments.engine == "course" ? text("tile width ", arguments.tile, '\n')
                                          : text(arguments.engine, " engine\n");
    if (figures.cpu_seconds) {
        lines += text("CPU time: ", milliseconds(*figures.cpu_seconds), " ms (", baseline(arguments), ")\n");
    }
    if (figures.device) {
        lines += text("Kernel time: ", milliseconds(figures.device->kernel_seconds), " ms\n");
        lines += text("Transfer time: ", milliseconds(figures.device->transfer_seconds), " ms\n");
    }
    if (const auto& verdict = figures.verdict) {
        lines += text("Speed-up without transfers: ", ratio(figures.speed_up()), '\n');
        lines += text("Speed-up with transfers: ", ratio(figures.speed_up_with_transfers()), '\n');
        lines += text("Relative error against the CPU: ", error(verdict->errors.worst_element),
                      " in the worst element, ", error(verdict->errors.worst_row), " in the worst row\n");
        if (verdict->against_double) {
            lines += "Tensor cores sum in another order, so the test is against the product in double.\n";
        }
        lines += verdict->passed ? "TEST PASSED\n\n" : "TEST FAILED\n\n";
    }
    return lines;
}

std::string table_head(const Arguments& arguments) {
    std::string lines =
        text("Engine: ", arguments.engine, arguments.engine == "course" ? "" : ", which ignores the tile");
    if (arguments.verify || arguments.engine == "serial")
        lines += text(". CPU: ", baseline(arguments), ", timed once for each N");
    lines += ".\n";
    if (arguments.verify && arguments.engine == "tensor") {
        lines += "Tensor cores sum in another order, so their test is against the product in double.\n";
    }
    Cells rules;
    for (size_t i = 0; i < rules.size(); i++) rules[i] = std::string(headings[i].size() - 1, '-') + ':';
    return lines + '\n' + table_line(headings) + table_line(rules);
}

std::string table_row(int n, int tile, const Figures& figures) {
    const auto& device = figures.device;
    const auto& verdict = figures.verdict;
    const std::string none = "-";
    return table_line({text(n), text(tile), figures.cpu_seconds ? milliseconds(*figures.cpu_seconds) : none,
                       device ? milliseconds(device->kernel_seconds) : none,
                       device ? milliseconds(device->transfer_seconds) : none,
                       verdict ? ratio(figures.speed_up()) : none,
                       verdict ? ratio(figures.speed_up_with_transfers()) : none,
                       verdict ? error(verdict->errors.worst_element) : none,
                       verdict ? (verdict->passed ? "PASSED" : "FAILED") : none});
}

}  // namespace matmul

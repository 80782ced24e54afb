#include "common/bench/bench.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <iomanip>

#include "common/base/errors.h"
#include "common/device/device.h"

namespace lab::bench {
namespace {

using Runs = std::array<double, 5>;

double median(Runs seconds) {
    std::sort(seconds.begin(), seconds.end());
    return seconds[seconds.size() / 2];
}

void print_line(const std::array<std::string, 6>& cells) {
    std::printf("| %-38s | %-22s | %9s | %18s | %9s | %8s |\n", cells[0].c_str(), cells[1].c_str(),
                cells[2].c_str(), cells[3].c_str(), cells[4].c_str(), cells[5].c_str());
    std::fflush(stdout);
}

std::string three_digits(double value) {
    return text(std::fixed, std::setprecision(value >= 100 ? 0 : value >= 10 ? 1 : 2), value);
}

// 0.0123 and "s" give "12.3 ms".
std::string with_prefix(double value, const std::string& unit) {
    const std::array<const char*, 7> prefixes{"u", "m", "", "k", "M", "G", "T"};
    size_t prefix = 0;
    for (value *= 1e6; value >= 1000 && prefix + 1 < prefixes.size(); prefix++) value /= 1000;
    const bool is_symbol = unit.empty() || unit == "s" || unit == "B/s" || unit == "FLOP/s" || prefix == 2;
    return text(three_digits(value), ' ', prefixes[prefix], is_symbol ? "" : " ", unit);
}

void print_head() {
    std::printf("%s, %s. Medians of 5 warm runs; each result is checked first.\n", device::name().c_str(),
                device::build_description().c_str());
    std::printf("Limits measured now: copy %s; a second, %s FFMA, %s DADD, %s LOP3.\n\n",
                with_prefix(copy_bytes_per_second(), "B/s").c_str(),
                with_prefix(float_fmas_per_second(), "").c_str(),
                with_prefix(double_adds_per_second(), "").c_str(),
                with_prefix(logic_operations_per_second(), "").c_str());
    print_line({"work", "engine", "time", "rate", "vs course", "of limit"});
    print_line({"---", "---", "--:", "--:", "--:", "--:"});
}

}  // namespace

double median_seconds(const std::function<double()>& timed) {
    timed();
    Runs seconds{};
    std::generate(seconds.begin(), seconds.end(), timed);
    return median(seconds);
}

std::vector<double> median_seconds_in_turns(const std::vector<std::function<double()>>& timed) {
    std::vector<Runs> seconds(timed.size());
    for (size_t run = 0; run < Runs().size(); run++) {
        for (size_t i = 0; i < timed.size(); i++) {
            timed[i]();  // copies are a tenth slower just after another has freed gigabytes on the card
            seconds[i][run] = timed[i]();
        }
    }
    std::vector<double> medians(timed.size());
    std::transform(seconds.begin(), seconds.end(), medians.begin(), median);
    return medians;
}

int halved_to_fit(int size, const std::function<double(int)>& bytes) {
    constexpr double left_free =
        700e6;  // for scratch, the peers' libraries and the context of a program that is run
    const double room = double(device::free_memory()) - left_free;
    while (size > 1 && bytes(size) > room) size /= 2;
    return size;
}

void print(const Row& row) {
    print_line({row.work, row.engine, with_prefix(row.seconds, "s"),
                with_prefix(row.amount / row.seconds, row.unit),
                row.course_seconds > 0 ? three_digits(row.course_seconds / row.seconds) + "x" : "",
                row.limit_seconds > 0 ? three_digits(100 * row.limit_seconds / row.seconds) + "%" : ""});
}

void require_correct(bool correct, const std::string& what) {
    if (!correct) throw RunError(text(what, " gave a wrong result"));
}

int run(int argc, char** argv, const std::function<void()>& body) {
    set_program_name("benchmark");
    try {
        if (const auto reason = device::why_absent()) {
            throw RunError(text("no GPU (", *reason, "): run `srun -p gpu --gres=gpu:1 make bench`"));
        }
        if (argc < 2 || std::string(argv[1]) != "--no-head") print_head();
        body();
        return 0;
    } catch (const std::exception& error) {
        note(error.what());
        return 1;
    }
}

}  // namespace lab::bench

// What the benchmarks share: how a time is taken, and the table.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace lab::bench {

// The median of five results of `timed`, after one that is thrown away.
double median_seconds(const std::function<double()>& timed);

// The same for each of several, which take turns: then a speed that drifts is the same for all.
std::vector<double> median_seconds_in_turns(const std::vector<std::function<double()>>& timed);

// `size`, halved as often as it takes for `bytes(size)` to fit in the card's free memory.
int halved_to_fit(int size, const std::function<double(int)>& bytes);

struct Row {
    std::string work;    // "life 512^2 x 100"
    std::string engine;  // or the name of a peer
    double seconds;
    double amount;          // of work, such as cell updates; the rate is amount / seconds
    std::string unit;       // of the rate: "updates/s"
    double course_seconds;  // for the same work, or 0 if it was not run
    double limit_seconds;   // the least that the card could take, or 0 if none applies
};

void print(const Row& row);

struct CommandSeconds {
    double kernels, whole;
};

// Runs one of this directory's programs on the GPU, once.
CommandSeconds time_command(std::vector<std::string> words);

// Prints a row for a command's kernels and one for its whole time: the medians of three runs.
CommandSeconds print_command(const std::string& command, double amount, const std::string& unit);

// Throws unless the result of `what` was right, so that no wrong result gets a time.
void require_correct(bool correct, const std::string& what);

// A benchmark's main: needs a GPU, prints the card and the table's head (unless given --no-head), runs
// `body`.
int run(int argc, char** argv, const std::function<void()>& body);

// The card's limits, measured on first use.
double copy_bytes_per_second();  // read + written
double float_fmas_per_second();
double double_adds_per_second();
double logic_operations_per_second();  // on three 32-bit words

}  // namespace lab::bench

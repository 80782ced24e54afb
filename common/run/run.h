// What every driver does around its engine: choose the device, open outputs, check memory, write stats.
#pragma once

#include <functional>
#include <future>
#include <list>
#include <string>
#include <vector>

#include "common/cli/command_line.h"
#include "common/files/output_file.h"
#include "common/run/stats.h"

namespace lab {

class Run {
  public:
    // Make it once the arguments are checked and before any file is opened, since NAME.cpu may take over
    // the process here. `inputs` are the paths that no output may overwrite.
    Run(const CommandLine& line, std::vector<std::string> inputs);

    // Fails at once if `path` cannot be written, or is an input or another output.
    OutputFile& open_output(const std::string& path);

    // The same for a file that the caller commits itself while the run goes on, such as a snapshot.
    OutputFile open_side_output(const std::string& path) const;

    // Refuses a problem that does not fit, before anything is allocated.
    void require_memory(double host_bytes, double device_bytes) const;

    // Prints the assignment's lines: on stdout, or on stderr if an output goes to stdout.
    void print(const char* format, ...) const __attribute__((format(printf, 2, 3)));

    // Writes --stats, and gives all outputs their names. Without this call no file changes.
    void finish(Stats stats);

    // For --shapes: calls `measure` with the `count` words of each line of stdin, and prints its stats as a
    // line.
    void measure_each_line(size_t count,
                           const std::function<Stats(const std::vector<std::string>&)>& measure) const;

  private:
    void require_new_output(const std::string& path) const;

    const CommandLine& line_;
    std::vector<std::string> inputs_;
    std::list<OutputFile> outputs_;
    OutputFile* stats_file_ = nullptr;
    bool on_gpu_ = false;
    std::future<void> context_;  // made while the input is being read
};

}  // namespace lab

// A command line, split into positional arguments and options, with the options of every program checked.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/device/select.h"

namespace lab {

struct Option {
    std::string name;   // "--every"
    std::string value;  // "K", or "" for a switch
    std::string help;
};

// All that --help and --version say about a program.
struct Program {
    std::string name;
    std::vector<std::string> forms;    // the usage lines, without the name
    std::string description;           // whole lines
    std::vector<std::string> engines;  // the default first; none means no --engine, --block and --stats
    std::vector<Option> options = {};  // its own
    std::string libraries = {};        // "OpenCV 4.6.0", for --version
};

// The program's own options, and then those that all programs share.
std::vector<Option> all_options(const Program& program);

struct CommandLine {
    // Takes `--name value` and `--name=value` anywhere. The last of a repeated option holds, and `--` ends
    // them.
    CommandLine(const Program& program, int argc, char* const* arguments);

    bool has(const std::string& option) const { return options.count(option) != 0; }
    std::optional<std::string> value(const std::string& option) const;

    // Throws unless the number of positional arguments is one of `counts`.
    void require_count(const std::vector<size_t>& counts) const;

    std::string program_name;
    char* const* argv;
    std::vector<std::string> positional;
    std::map<std::string, std::string> options;
    std::string engine;
    device::Choice device = device::Choice::automatic;
    std::optional<int> block;
};

}  // namespace lab

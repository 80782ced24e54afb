// The two ways in which a program fails. run_program() turns them into a message and an exit status.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace lab {

// Joins words and numbers into a message: text("line ", 3) is "line 3".
template <class... Parts>
std::string text(const Parts&... parts) {
    std::ostringstream joined;
    (joined << ... << parts);
    return joined.str();
}

// The command line is wrong: exit status 2, with the usage.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// The run failed (input, output, device, a check): exit status 1.
struct RunError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// Prints "program: message" as one line on stderr, for what the user should know and does not stop the run.
void note(const std::string& message);

// The name that note() puts first.
void set_program_name(const std::string& name);

}  // namespace lab

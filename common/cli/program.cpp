#include "common/cli/program.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>

#include "common/base/errors.h"
#include "common/device/device.h"

namespace lab {
namespace {

void print_usage(std::FILE* stream, const Program& program) {
    const char* lead = "usage:";
    for (const std::string& form : program.forms) {
        std::fprintf(stream, "%6s %s %s\n", lead, program.name.c_str(), form.c_str());
        lead = "";
    }
}

void print_help(const Program& program) {
    print_usage(stdout, program);
    std::printf("\n%s\nOptions, anywhere on the line:\n", program.description.c_str());
    for (const Option& option : all_options(program)) {
        std::printf("  %-21s %s\n", text(option.name, ' ', option.value).c_str(), option.help.c_str());
    }
    std::printf("\nExit status: 0 done, 1 the run failed, 2 a wrong command line.\n");
}

void print_version(const Program& program) {
    std::printf("%s (CUDA Labs) %s\nbuilt with %s%s%s\n", program.name.c_str(), CUDA_LABS_VERSION,
                device::build_description().c_str(), program.libraries.empty() ? "" : ", ",
                program.libraries.c_str());
}

// A closed standard stream's number would go to the next file opened, and printed text into that file.
// The stand-in is open in the other direction, so that using the stream still fails.
void occupy_closed_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

}  // namespace

int run_program(int argc, char* const* argv, const Program& program,
                const std::function<void(const CommandLine&)>& body) {
    occupy_closed_streams();
    set_program_name(program.name);
    try {
        const CommandLine line(program, argc, argv);
        if (line.has("--help")) {
            print_help(program);
        } else if (line.has("--version")) {
            print_version(program);
        } else {
            body(line);
        }
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
            throw RunError(text("cannot write to standard output: ", std::strerror(errno)));
        }
        return 0;
    } catch (const UsageError& error) {
        note(error.what());
        print_usage(stderr, program);
        return 2;
    } catch (const std::bad_alloc&) {
        note("out of host memory: use a smaller size, or ask Slurm for more with --mem");
    } catch (const std::exception& error) {
        const std::string cure = device::cure_for(error);
        std::fflush(stdout);  // so that a job's log has the lines in order
        note(text(error.what(), cure.empty() ? "" : "; ", cure));
    }
    return 1;
}

}  // namespace lab

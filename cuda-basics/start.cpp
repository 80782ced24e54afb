// Gives the four programs their options. make renames each one's main to exercise_main.
#include <filesystem>

#include "common/cli/program.h"
#include "common/device/device.h"

int exercise_main();

int main(int argc, char** argv) {
    const lab::Program program{
        std::filesystem::path(argv[0]).stem().string(),
        {"[--device auto|gpu|cpu]"},
        "Runs one of four first CUDA kernels, and checks every element of its result.\n",
        {}};
    int verdict = 0;
    const int status = lab::run_program(argc, argv, program, [&](const lab::CommandLine& line) {
        line.require_count({0});
        lab::device::select(line.device, argv);
        verdict = exercise_main();
        lab::device::check_last_error();  // if CUDA was the cause of a failure, this names the cure
    });
    return status != 0 ? status : verdict;
}

// A program as its user meets it: the kernels' time from its own --stats, and the time from start to exit.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "common/base/clock.h"
#include "common/base/errors.h"
#include "common/bench/bench.h"
#include "common/files/temporary_file.h"

namespace lab::bench {
namespace {

void run_quietly(std::vector<std::string> words) {
    std::vector<char*> arguments(words.size() + 1);
    std::transform(words.begin(), words.end(), arguments.begin(),
                   [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    int status = posix_spawn(&child, arguments[0], &quiet, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&quiet);
    if (status == 0) waitpid(child, &status, 0);
    if (status != 0) throw RunError(words[0] + " failed");
}

double compute_seconds(const std::string& stats_path) {
    std::ifstream stats(stats_path);
    for (std::string word; stats >> word;) {
        if (double seconds = 0; word.find("\"compute\":") != std::string::npos && stats >> seconds)
            return seconds;
    }
    throw RunError("the program's --stats has no seconds.compute");
}

}  // namespace

CommandSeconds time_command(std::vector<std::string> words) {
    const char* const programs = std::getenv("CUDA_LABS_BIN");
    if (programs == nullptr) throw RunError("run this through `make bench`, which says where the program is");
    const TemporaryFile stats(std::filesystem::temp_directory_path() / "", ".json", 0600);
    words[0] = text(programs, '/', words[0]);
    words.insert(words.end(), {"--device=gpu", "--stats=" + stats.path()});
    const Stopwatch watch;
    run_quietly(words);
    const double whole = watch.seconds();
    return {compute_seconds(stats.path()), whole};
}

CommandSeconds print_command(const std::string& command, double amount, const std::string& unit) {
    std::istringstream line(command);
    const std::vector<std::string> words{std::istream_iterator<std::string>(line), {}};
    std::array<double, 3> kernels{}, whole{};
    for (size_t run = 0; run < kernels.size(); run++) {
        const CommandSeconds seconds = time_command(words);
        kernels[run] = seconds.kernels;
        whole[run] = seconds.whole;
    }
    std::sort(kernels.begin(), kernels.end());
    std::sort(whole.begin(), whole.end());
    print({"./" + command, "its kernels", kernels[1], amount, unit, 0, 0});
    print({"./" + command, "the whole command", whole[1], amount, unit, 0, 0});
    return {kernels[1], whole[1]};
}

}  // namespace lab::bench

#include "executor/watch/log.h"

#include <execinfo.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>

#include "executor/watch/plugin.h"

// nvcc-cpu defines it: Python, the path of scripts/cuda-labs, and `check` or `profile`.
extern const char* const cuda_labs_command[3];

namespace cuda_host::watched {
namespace {

struct Log {
    std::string path;
    int file = -1;
    std::map<std::vector<std::string>, Place> places;
    std::vector<const std::vector<std::string>*> records;  // of the places, from 1
};

Log& the_log() { return immortal<Log>(); }

// CMake asks such a program for the card's architecture, and a report would make it fail.
bool is_cmake_probe(const char* program) { return program && strstr(program, "/CMakeFiles/"); }

[[noreturn]] void start_again_under_check(char** arguments) {
    std::vector<const char*> words(std::begin(cuda_labs_command), std::end(cuda_labs_command));
    words.insert(words.end(), {realpath("/proc/self/exe", nullptr), "--"});
    for (char** argument = arguments + 1; *argument; ++argument) words.push_back(*argument);
    words.push_back(nullptr);
    execvp(words[0], const_cast<char**>(words.data()));
    perror(words[0]);
    _exit(2);
}

// The first record has room for the error, so writing it there succeeds even on a full disk.
std::string first_record(int error) { return text("started\t%03d\n", error); }

[[noreturn]] void give_up_log(int error) {
    const std::string record = first_record(error);
    const int file = open(the_log().path.c_str(), O_WRONLY);
    if (file < 0 || write(file, record.data(), record.size()) != ssize_t(record.size()))
        fprintf(stderr, "%s: %s\n", the_log().path.c_str(), strerror(error));
    _exit(2);
}

void write_line(const std::string& line) {
    // Past a limit on the size of files, a write would end the program by a signal before it could say why.
    sigset_t too_large, before;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &too_large, &before);
    for (size_t done = 0; done < line.size();) {
        const ssize_t written = write(the_log().file, line.data() + done, line.size() - done);
        if (written < 0) give_up_log(errno);
        done += written;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

void open_log(char** arguments) {
    const char* path = getenv("CUDA_LABS_WATCH_LOG");
    if (!path && is_cmake_probe(arguments[0])) path = "/dev/null";
    if (!path) start_again_under_check(arguments);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    the_log().path = path;
    the_log().file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (the_log().file < 0) give_up_log(errno);
    write_line(first_record(0));
    unsetenv("CUDA_LABS_WATCH_LOG");  // a checked program that this one starts gets a report of its own
}

void write_record(const std::vector<std::string>& fields) {
    std::string line;
    for (std::string field : fields) {
        std::replace_if(
            field.begin(), field.end(), [](char c) { return c == '\t' || c == '\n'; }, ' ');
        line += field + '\t';
    }
    line.back() = '\n';
    write_line(line);
}

std::string in_file(const void* address) {
    return image().code.holds(uintptr_t(address)) ? text("%zx", uintptr_t(address) - image().base) : "";
}

Place here(const void* faulting_instruction) {
    void* frames[64];
    const int depth = backtrace(frames, std::size(frames));
    std::vector<std::string> record{"place", ""};
    for (int i = 0; i < depth; ++i) {
        // A return address may belong to the next line already.
        const char* inside = static_cast<char*>(frames[i]) - (frames[i] != faulting_instruction);
        if (std::string address = in_file(inside); !address.empty()) record.push_back(std::move(address));
    }
    if (algorithm_call) {  // it has a stack of its own, and may have no line of the user's
        const std::vector<std::string>& caller = *the_log().records[algorithm_call - 1];
        record.insert(record.end(), caller.begin() + 2, caller.end());
    }
    const auto [found, is_new] = the_log().places.emplace(record, the_log().places.size() + 1);
    record[1] = std::to_string(found->second);
    if (is_new) {
        the_log().records.push_back(&found->first);
        write_record(record);
    }
    return found->second;
}

void end_run() { tell_plugins<&Plugin::run_ends>(); }

void needs_gpu(const std::string& why) {
    write_record({"needs-gpu", why});
    end_run();
    fflush(nullptr);
    _exit(3);
}

}  // namespace cuda_host::watched

#include "common/files/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <random>
#include <system_error>
#include <utility>

namespace lab {
namespace {

// Never destroyed, since a signal may come while the program exits.
std::list<const char*>* live_paths = nullptr;
std::atomic_flag live_paths_busy = ATOMIC_FLAG_INIT;

// Keeps the handler out while a file and the list change together: on this thread by blocking signals,
// on the others by the flag. Nothing may allocate under it, as the waiting handler may have stopped malloc.
class HandlerLock {
  public:
    HandlerLock() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before_);
        while (live_paths_busy.test_and_set()) sched_yield();
    }
    ~HandlerLock() {
        live_paths_busy.clear();
        pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    }

  private:
    sigset_t before_{};
};

void remove_all_and_die(int number) {
    while (live_paths_busy.test_and_set()) {
    }
    for (const char* path : *live_paths) unlink(path);

    // Die of the signal itself, so that the shell and Slurm report the true cause.
    std::signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    raise(number);
    _exit(128 + number);  // a container's first process survives the line above
}

// Leaves alone a signal that is ignored (nohup) or that someone else handles.
void handle(int number, void (*handler)(int)) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
    action.sa_handler = handler;
    action.sa_flags = 0;
    sigfillset(&action.sa_mask);
    sigaction(number, &action, nullptr);
}

void watch_signals() {
    static std::once_flag once;
    std::call_once(once, [] { live_paths = new std::list<const char*>; });
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU,
                             SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
        handle(number, remove_all_and_die);
    }
    handle(SIGXFSZ, SIG_IGN);  // the write then fails, and gets a message like a full disk
}

std::string random_name() {
    std::random_device random;
    char name[32];
    std::snprintf(name, sizeof name, "/.labs-%08x%08x", random(), random());
    return name;
}

}  // namespace

void check_system_call(bool succeeded) {
    if (!succeeded) throw std::system_error(errno, std::generic_category());
}

TemporaryFile::TemporaryFile(const std::string& directory, const std::string& extension, mode_t mode)
    : path_(directory + random_name() + extension) {
    watch_signals();
    std::list<const char*> entry{path_.c_str()};
    entry_ = entry.begin();
    {
        const HandlerLock lock;
        descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor_ >= 0) live_paths->splice(live_paths->end(), entry);
    }
    check_system_call(descriptor_ >= 0);
}

TemporaryFile::~TemporaryFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
    std::list<const char*> entry;
    const HandlerLock lock;
    if (!kept_) unlink(path_.c_str());
    entry.splice(entry.end(), *live_paths, entry_);
}

void TemporaryFile::close() {
    if (descriptor_ >= 0) check_system_call(::close(std::exchange(descriptor_, -1)) == 0);
}

void TemporaryFile::keep_as(const std::string& target) {
    close();
    check_system_call(std::rename(path_.c_str(), target.c_str()) == 0);
    kept_ = true;
}

}  // namespace lab

// The file of a record, one event to a line. scripts/cuda_labs/watched/recording.py reads it.
// Its first line gives the length that it has reached, so that a reader can tell a record that was cut from
// that of a run that ended early.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <string>

#include "executor/watch/log.h"

namespace cuda_host::watched {

class RecordFile {
  public:
    // All later lines go to this path.
    void start(const std::string& path) {
        path_ = path;
        file_ = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        if (file_ < 0) give_up();
        add(length_line(0));
    }

    // At once, so that it outlives any end of the program.
    void add(std::string line) {
        line += '\n';
        if (write(file_, line.data(), line.size()) != ssize_t(line.size())) give_up();
        const std::string length = length_line(lseek(file_, 0, SEEK_CUR));
        if (pwrite(file_, length.data(), length.size(), 0) != ssize_t(length.size())) give_up();
    }

  private:
    static std::string length_line(long long bytes) { return text("length\t%019lld", bytes); }

    // What was written so far must not pass for the whole run.
    [[noreturn]] void give_up() const {
        if (truncate(path_.c_str(), 0) != 0) perror(path_.c_str());
        _exit(2);
    }

    std::string path_;
    int file_ = -1;
};

}  // namespace cuda_host::watched

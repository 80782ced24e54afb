// What an output's path leads to, once its symbolic links are followed.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

namespace lab {

struct Destination {
    int descriptor = -1;          // one of this process, for "-", /dev/stdout and /dev/fd/N
    std::string directory, path;  // otherwise these: absolute, and free of links
    std::optional<struct stat> existing;

    // A regular file, present or not, which a rename can replace. The rest are written directly.
    bool is_replaceable() const { return descriptor < 0 && (!existing || S_ISREG(existing->st_mode)); }

    bool is_file(const struct stat& other) const {
        return existing && existing->st_dev == other.st_dev && existing->st_ino == other.st_ino;
    }
};

// Throws std::system_error if the path leads nowhere.
Destination find_destination(const std::string& path);

}  // namespace lab

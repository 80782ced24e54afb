#include "common/files/destination.h"

#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <filesystem>
#include <system_error>

#include "common/files/temporary_file.h"

namespace lab {
namespace {

namespace fs = std::filesystem;

Destination open_descriptor(int descriptor) {
    struct stat status {};
    check_system_call(fstat(descriptor, &status) == 0);
    return {descriptor, "", "", status};
}

// With "> log", /dev/stdout leads to a regular file. Replacing that would cut off whoever else writes to it.
bool lists_descriptors(const fs::path& directory) {
    std::error_code no_proc;
    return directory == "/dev/fd" || directory == fs::canonical("/proc/self/fd", no_proc);
}

}  // namespace

Destination find_destination(const std::string& path) {
    if (path == "-") return open_descriptor(STDOUT_FILENO);

    // Links are followed one at a time, since the last may point at a file that does not exist yet.
    constexpr int most_links = 40;
    fs::path current = fs::absolute(path);
    for (int links = 0; links < most_links; ++links) {
        const fs::path directory = fs::canonical(current.parent_path());
        const std::string name = current.filename();
        int descriptor = -1;
        if (lists_descriptors(directory)) std::from_chars(name.data(), name.data() + name.size(), descriptor);
        if (descriptor >= 0) return open_descriptor(descriptor);

        current = directory / name;
        struct stat status {};
        if (lstat(current.c_str(), &status) != 0) {
            check_system_call(errno == ENOENT);
            return {-1, directory, current, std::nullopt};
        }
        if (!S_ISLNK(status.st_mode)) return {-1, directory, current, status};
        current = directory / fs::read_symlink(current);
    }
    throw std::system_error(ELOOP, std::generic_category());
}

}  // namespace lab

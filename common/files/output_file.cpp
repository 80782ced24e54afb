#include "common/files/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>
#include <system_error>
#include <tuple>
#include <utility>

#include "common/base/errors.h"
#include "common/files/destination.h"
#include "common/files/temporary_file.h"

namespace lab {
namespace {

constexpr size_t buffer_bytes = 64 << 10;

std::string display_name(const std::string& path) { return path == "-" ? "standard output" : path; }

RunError write_error(const std::string& path, const std::string& reason) {
    return RunError(text("cannot write ", display_name(path), ": ", reason));
}

// Runs `action`, and words what the system refuses as an error about `path`.
template <class Action>
auto explained(const std::string& path, const Action& action) {
    try {
        return action();
    } catch (const std::system_error& error) {
        const bool is_missing = error.code() == std::errc::no_such_file_or_directory;
        throw write_error(path, is_missing ? "its directory does not exist" : error.code().message());
    }
}

void write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes.remove_prefix(written);
        } else if (errno == EAGAIN) {
            pollfd writable{descriptor, POLLOUT, 0};
            poll(&writable, 1, -1);
        } else {
            check_system_call(errno == EINTR);
        }
    }
}

// Video libraries choose the container by the extension, and give '%' and ':' meanings of their own.
std::string plain_extension(const std::string& path) {
    const std::string extension = std::filesystem::path(path).extension();
    const auto is_plain = [](char c) {
        return c == '.' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    };
    return extension.size() <= 16 && std::all_of(extension.begin(), extension.end(), is_plain) ? extension
                                                                                               : "";
}

}  // namespace

struct OutputFile::State {
    std::string path;
    Destination destination;
    int direct = -1;  // for a destination that is not replaceable
    std::optional<TemporaryFile> temporary;
    std::string buffer;
    bool prepared = false;

    ~State() {
        if (direct >= 0) close(direct);
    }

    void refuse_input(const std::string& input) const {
        struct stat status {};
        const int failed = input == "-" ? fstat(STDIN_FILENO, &status) : stat(input.c_str(), &status);
        if (!failed && S_ISREG(status.st_mode) && destination.is_file(status)) {
            throw write_error(path, text("it is the input file", input == path ? "" : " (" + input + ")",
                                         "; give the output another name"));
        }
    }

    void open_directly() {
        if (destination.descriptor >= 0) {
            const bool reads_only = (fcntl(destination.descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
            if (reads_only) throw write_error(path, "it is open for reading only");
            direct = fcntl(destination.descriptor, F_DUPFD_CLOEXEC, 3);
        } else {
            direct = open(destination.path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
        }
        check_system_call(direct >= 0);
    }

    // The real temporary file waits for the first write, so SIGKILL during the computing leaves nothing.
    void rehearse_replacing() {
        if (destination.existing) {
            check_system_call(access(destination.path.c_str(), W_OK) == 0);
            struct stat directory {};
            check_system_call(stat(destination.directory.c_str(), &directory) == 0);
            const uid_t user = geteuid();
            const bool is_protected = (directory.st_mode & S_ISVTX) && user != 0 &&
                                      user != directory.st_uid && user != destination.existing->st_uid;
            if (is_protected) throw write_error(path, "it belongs to another user");
            if (access(destination.directory.c_str(), W_OK) != 0) {
                throw write_error(path, "its directory is read-only, so it cannot be replaced safely");
            }
        }
        open_temporary();
        temporary.reset();
    }

    TemporaryFile& open_temporary(const std::string& default_extension = "") {
        if (temporary) return *temporary;
        const std::string own = plain_extension(path), extension = own.empty() ? default_extension : own;
        if (destination.is_replaceable()) {
            return temporary.emplace(destination.directory, extension, destination.existing ? 0600 : 0666);
        }
        try {
            const std::string directory = std::filesystem::absolute(std::filesystem::temp_directory_path());
            return temporary.emplace(directory, extension, 0600);
        } catch (const std::system_error& error) {
            throw write_error(path, "no temporary file can be made in TMPDIR: " + error.code().message());
        }
    }

    void send(std::string_view bytes) {
        if (destination.descriptor == STDOUT_FILENO) std::fflush(stdout);
        write_all(direct >= 0 ? direct : open_temporary().descriptor(), bytes);
    }

    void flush() {
        send(buffer);
        buffer.clear();
    }

    void replace() {
        if (const auto& old = destination.existing) {
            // Both may fail without harm: not every user may give a file away, nor every disk hold a mode.
            const char* const file = temporary->path().c_str();
            if (chown(file, old->st_uid, old->st_gid) != 0) std::ignore = chown(file, uid_t(-1), old->st_gid);
            chmod(file, old->st_mode & 0777);
        }
        temporary->keep_as(destination.path);
    }

    void copy_through() {
        std::ifstream scratch(temporary->path(), std::ios::binary);
        std::string piece(buffer_bytes, '\0');
        while (scratch.read(piece.data(), buffer_bytes).gcount() > 0) {
            send(std::string_view(piece).substr(0, scratch.gcount()));
        }
        if (!scratch.eof())
            throw write_error(path, "its temporary file " + temporary->path() + " is unreadable");
    }
};

OutputFile::OutputFile(const std::string& path, const std::vector<std::string>& inputs)
    : state_(std::make_unique<State>()) {
    if (path.empty()) throw RunError("the name of the output file is empty");
    state_->path = path;
    explained(path, [&] {
        state_->destination = find_destination(path);
        for (const std::string& input : inputs) state_->refuse_input(input);
        state_->destination.is_replaceable() ? state_->rehearse_replacing() : state_->open_directly();
    });
}

OutputFile::~OutputFile() = default;
OutputFile::OutputFile(OutputFile&&) noexcept = default;
OutputFile& OutputFile::operator=(OutputFile&&) noexcept = default;

void OutputFile::write(std::string_view bytes) {
    if (state_->prepared) throw std::logic_error("write to a finished output: " + path());
    explained(path(), [&] {
        if (state_->buffer.size() + bytes.size() > buffer_bytes) state_->flush();
        if (bytes.size() > buffer_bytes) return state_->send(bytes);
        state_->buffer += bytes;
    });
}

void OutputFile::prepare() {
    if (state_->prepared) return;
    explained(path(), [&] {
        state_->flush();
        if (state_->destination.is_replaceable()) return state_->temporary->close();
        if (state_->temporary) state_->copy_through();
        state_->temporary.reset();
        close(std::exchange(state_->direct, -1));  // a pipe's reader sees the end now
    });
    state_->prepared = true;
}

void OutputFile::commit() {
    prepare();
    if (state_->temporary) explained(path(), [&] { state_->replace(); });
    state_->temporary.reset();
}

bool OutputFile::is_stdout() const { return state_->destination.descriptor == STDOUT_FILENO; }

const std::string& OutputFile::path() const { return state_->path; }

const std::string& OutputFile::scratch_path(const std::string& default_extension) {
    explained(path(), [&] { state_->open_temporary(default_extension); });
    return state_->temporary->path();
}

void require_distinct_outputs(const std::vector<std::string>& paths) {
    std::vector<std::pair<std::string, Destination>> earlier;
    for (const std::string& path : paths) {
        if (path.empty()) continue;
        const Destination mine = explained(path, [&] { return find_destination(path); });
        if (mine.path == "/dev/null") continue;
        for (const auto& [other_path, other] : earlier) {
            // Standard output and standard error may share a terminal or a log.
            const bool same = mine.descriptor >= 0 && other.descriptor >= 0
                                  ? mine.descriptor == other.descriptor
                              : other.existing ? mine.is_file(*other.existing)
                                               : mine.path == other.path;
            if (same) {
                throw write_error(path, text("another output of this run (", other_path,
                                             ") goes to the same file; give each its own"));
            }
        }
        earlier.emplace_back(path, mine);
    }
}

}  // namespace lab

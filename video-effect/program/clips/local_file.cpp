#include "local_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "common/base/errors.h"

namespace video {
namespace {

[[noreturn]] void fail(const std::string& what) {
    throw lab::RunError(lab::text(what, ": ", std::strerror(errno)));
}

int leave_open(std::FILE* /*file*/) { return 0; }

}  // namespace

LocalFile::LocalFile(const std::string& path) : name_(path == "-" ? "standard input" : path) {
    Handle source =
        path == "-" ? Handle(stdin, leave_open) : Handle(std::fopen(path.c_str(), "rbe"), std::fclose);
    struct stat status {};
    if (!source || fstat(fileno(source.get()), &status) != 0) fail("cannot read " + name_);
    if (S_ISREG(status.st_mode)) {
        file_ = std::move(source);
        return;
    }
    if (S_ISCHR(status.st_mode)) {  // it might never end
        throw lab::RunError(lab::text("cannot read ", name_, ": it is a terminal or a device, not a video"));
    }
    open_nameless();
    std::vector<char> piece(1 << 20);
    while (std::feof(source.get()) == 0) {
        const size_t count = std::fread(piece.data(), 1, piece.size(), source.get());
        if (std::ferror(source.get()) != 0) fail("cannot read " + name_);
        append(piece.data(), count);
    }
}

LocalFile LocalFile::holding(const std::string& bytes) {
    LocalFile file;
    file.open_nameless();
    file.append(bytes.data(), bytes.size());
    return file;
}

std::string LocalFile::path() const { return lab::text("/proc/self/fd/", fileno(file_.get())); }

void LocalFile::open_nameless() {
    const char* const variable = std::getenv("TMPDIR");
    const std::string directory = variable != nullptr && *variable != '\0' ? variable : "/tmp";
    std::string path = directory + "/video-effect-XXXXXX";
    const int descriptor = mkstemp(path.data());
    if (descriptor < 0) fail("cannot make a temporary file in " + directory);
    unlink(path.c_str());
    file_ = Handle(fdopen(descriptor, "wb"), std::fclose);
    if (!file_) fail("cannot open a temporary file");
}

void LocalFile::append(const char* bytes, size_t count) {
    if (std::fwrite(bytes, 1, count, file_.get()) != count || std::fflush(file_.get()) != 0) {
        fail("cannot write a temporary file in TMPDIR");
    }
}

}  // namespace video

// An input under a name that OpenCV and FFmpeg cannot take for a URL or an image-sequence pattern.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace video {

class LocalFile {
  public:
    // "-" is standard input. A clip is read more than once, so a pipe is first copied to a nameless file.
    explicit LocalFile(const std::string& path);

    static LocalFile holding(const std::string& bytes);

    // What messages call it.
    const std::string& name() const { return name_; }

    // /proc/self/fd/N. Each opening of it starts at the first byte.
    std::string path() const;

  private:
    using Handle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

    LocalFile() = default;
    void open_nameless();
    void append(const char* bytes, size_t count);

    std::string name_;
    Handle file_{nullptr, nullptr};
};

}  // namespace video

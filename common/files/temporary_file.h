// A file that is removed when its owner goes away, and also when a signal ends the process.
#pragma once

#include <sys/types.h>

#include <list>
#include <string>

namespace lab {

class TemporaryFile {
  public:
    // Creates DIRECTORY/.labs-RANDOM<extension>. All failures are std::system_error.
    TemporaryFile(const std::string& directory, const std::string& extension, mode_t mode);
    ~TemporaryFile();
    TemporaryFile(const TemporaryFile&) = delete;
    TemporaryFile& operator=(const TemporaryFile&) = delete;

    const std::string& path() const { return path_; }
    int descriptor() const { return descriptor_; }

    // Network file systems report a full disk only here.
    void close();

    // Renames the file, which then stays.
    void keep_as(const std::string& target);

  private:
    std::string path_;
    int descriptor_ = -1;
    bool kept_ = false;
    std::list<const char*>::iterator entry_;  // in the list that the signal handler walks
};

// Throws errno as a std::system_error unless the call succeeded.
void check_system_call(bool succeeded);

}  // namespace lab

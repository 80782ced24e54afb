// An output that appears whole or not at all.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace lab {

// Until commit() the bytes go to a temporary file beside the output, which an exception or a signal
// removes. Pipes and devices cannot be replaced, so they are written directly. Failures are RunErrors.
class OutputFile {
  public:
    // Fails at once if `path` cannot be written, or is one of `inputs` under any name. "-" is stdout.
    explicit OutputFile(const std::string& path, const std::vector<std::string>& inputs = {});

    ~OutputFile();
    OutputFile(OutputFile&&) noexcept;
    OutputFile& operator=(OutputFile&&) noexcept;

    void write(std::string_view bytes);

    // Does the part of commit() that a full disk can stop. Calling it on all of a run's outputs before
    // committing any keeps one's failure from changing another. Nothing may be written after it.
    void prepare();

    // Gives the output its name. A file that it replaces passes on its permissions.
    void commit();

    // If so, the program's own lines belong on stderr.
    bool is_stdout() const;

    const std::string& path() const;

    // For libraries that open their file themselves, in place of write(): the absolute path of an empty
    // temporary file with the output's extension and a plain name. commit() delivers what it then holds.
    // `default_extension` serves an output that has none, such as "-".
    const std::string& scratch_path(const std::string& default_extension = "");

  private:
    struct State;
    std::unique_ptr<State> state_;
};

// Refuses two outputs of one run that name the same file. Empty paths and /dev/null do not count.
void require_distinct_outputs(const std::vector<std::string>& paths);

}  // namespace lab

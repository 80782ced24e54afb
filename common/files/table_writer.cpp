#include "common/files/table_writer.h"

#include <algorithm>
#include <charconv>
#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

#include "common/base/parallel.h"
#include "common/files/number_format.h"

namespace lab {
namespace {

constexpr size_t task_bytes = 256 << 10;

// Deals the values out in runs that ignore the rows, so that a very wide row is shared among the cores too.
template <class T, char* (*format)(char*, T)>
void write_values(OutputFile& file, const T* values, Shape shape) {
    constexpr size_t run = 64, usual_bytes = 10;
    const size_t count = shape.rows * shape.columns;
    write_rows(file, (count + run - 1) / run, run * usual_bytes, [&](size_t index, std::string& text) {
        char buffer[run * (longest_number + 1)];
        char* out = buffer;
        size_t column = index * run % shape.columns;
        for (size_t i = index * run, end = std::min(count, i + run); i < end; ++i) {
            out = format(out, values[i]);
            if (++column == shape.columns) column = 0;
            *out++ = column == 0 ? '\n' : ',';
        }
        text.append(buffer, out - buffer);
    });
}

// Writes the texts of numbered tasks in order, as they are finished. They wait in a ring, and the thread that
// brings the oldest writes all that it can, so no other thread has to stop until the ring is full.
class OrderedWriter {
  public:
    OrderedWriter(OutputFile& file, size_t slots) : file_(file), ring_(slots) {}

    // Tasks must start in ascending order. If one throws, nothing more is written.
    void run(size_t task, const std::function<void(std::string& text)>& format) try {
        std::unique_lock<std::mutex> lock(mutex_);
        room_.wait(lock, [&] { return failed_ || task < oldest_ + ring_.size(); });
        if (failed_) return;
        std::string text = std::move(slot(task).text);  // for its memory
        lock.unlock();
        text.clear();
        format(text);
        lock.lock();
        slot(task) = {std::move(text), true};
        if (task != oldest_) return;
        while (slot(oldest_).is_ready) {
            const std::string& ready = slot(oldest_).text;
            lock.unlock();
            file_.write(ready);
            lock.lock();
            slot(oldest_++).is_ready = false;
            room_.notify_all();
        }
    } catch (...) {
        const std::lock_guard<std::mutex> lock(mutex_);
        failed_ = true;
        room_.notify_all();
        throw;
    }

  private:
    struct Slot {
        std::string text;
        bool is_ready = false;
    };

    Slot& slot(size_t task) { return ring_[task % ring_.size()]; }

    OutputFile& file_;
    std::vector<Slot> ring_;
    size_t oldest_ = 0;  // of the tasks that are not written yet
    bool failed_ = false;
    std::mutex mutex_;
    std::condition_variable room_;
};

}  // namespace

void write_rows(OutputFile& file, size_t rows, size_t bytes_per_row_hint,
                const std::function<void(size_t row, std::string& text)>& append_row) {
    const size_t task_rows = std::max<size_t>(task_bytes / std::max<size_t>(bytes_per_row_hint, 1), 1);
    OrderedWriter writer(file, std::clamp(8 * usable_cores(), 16, 128));
    parallel_for((rows + task_rows - 1) / task_rows, [&](size_t task) {
        writer.run(task, [&](std::string& text) {
            const size_t first = task * task_rows;
            for (size_t row = first; row < std::min(rows, first + task_rows); ++row) append_row(row, text);
        });
    });
}

void write_matrix(OutputFile& file, const double* values, Shape shape) {
    write_values<double, format_three_decimals>(file, values, shape);
}

void write_matrix(OutputFile& file, const float* values, Shape shape) {
    write_values<float, format_nine_digits>(file, values, shape);
}

void append_integer(std::string& text, long long value) {
    char digits[20];
    text.append(digits, std::to_chars(digits, digits + sizeof digits, value).ptr - digits);
}

}  // namespace lab

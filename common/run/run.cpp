#include "common/run/run.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <sstream>

#include "common/base/clock.h"
#include "common/base/errors.h"
#include "common/base/memory.h"
#include "common/device/device.h"

namespace lab {
namespace {

// Asking the card what is free means waiting for the context. Below this size cudaMalloc's own error will do.
constexpr double worth_asking_the_card = 256e6;

}  // namespace

Run::Run(const CommandLine& line, std::vector<std::string> inputs) : line_(line), inputs_(std::move(inputs)) {
    if (line.engine != "serial") {
        device::select(line.device, line.argv);
        on_gpu_ = !device::is_host_build();
    }
    if (const auto path = line.value("--stats")) stats_file_ = &open_output(*path);
    if (on_gpu_) context_ = std::async(device::create_context);
}

void Run::require_new_output(const std::string& path) const {
    std::vector<std::string> paths{path};
    for (const OutputFile& output : outputs_) paths.push_back(output.path());
    require_distinct_outputs(paths);
}

OutputFile& Run::open_output(const std::string& path) {
    require_new_output(path);
    return outputs_.emplace_front(path, inputs_);
}

OutputFile Run::open_side_output(const std::string& path) const {
    require_new_output(path);
    return OutputFile(path, inputs_);
}

void Run::require_memory(double host_bytes, double device_bytes) const {
    if (on_gpu_ && device_bytes > worth_asking_the_card) {
        const double free_bytes = double(device::free_memory());
        if (device_bytes > free_bytes) {
            throw RunError(text("this size needs ", format_bytes(device_bytes), " on the GPU, and the ",
                                device::name(), " has ", format_bytes(free_bytes), " free"));
        }
    }
    const double needed = host_bytes + (on_gpu_ ? 0 : device_bytes);
    const MemoryRoom room = host_memory_room();
    if (needed > room.bytes) {
        throw RunError(text("this size needs ", format_bytes(needed), " of host memory, and ", room.bound_by,
                            " leaves ", format_bytes(room.bytes), " free"));
    }
}

void Run::print(const char* format, ...) const {
    const bool stdout_is_taken = std::any_of(outputs_.begin(), outputs_.end(),
                                             [](const OutputFile& output) { return output.is_stdout(); });
    std::va_list arguments;
    va_start(arguments, format);
    std::vfprintf(stdout_is_taken ? stderr : stdout, format, arguments);
    va_end(arguments);
}

void Run::finish(Stats stats) {
    if (stats_file_ != nullptr) {
        stats.seconds.emplace_back("total", seconds_since_process_start());
        stats_file_->write(
            stats_json(line_.program_name, line_.engine, on_gpu_ ? device::name() : "cpu", stats));
    }
    for (OutputFile& output : outputs_) output.prepare();
    for (OutputFile& output : outputs_) output.commit();  // the stats last: they vouch for the rest
}

void Run::measure_each_line(size_t count,
                            const std::function<Stats(const std::vector<std::string>&)>& measure) const {
    for (std::string line; std::getline(std::cin, line);) {
        std::istringstream stream(line);
        const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
        if (words.empty()) continue;
        if (words.size() != count)
            throw RunError(text("--shapes takes ", count, count == 1 ? " number" : " numbers",
                                " a line, not '", line, "'"));
        Stats stats = measure(words);
        stats.seconds.emplace_back("total", seconds_since_process_start());
        print("%s",
              stats_json(line_.program_name, line_.engine, on_gpu_ ? device::name() : "cpu", stats).c_str());
        std::fflush(stdout);
    }
}

}  // namespace lab

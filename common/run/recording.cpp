#include "common/run/recording.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <iomanip>
#include <vector>

#include "common/base/errors.h"
#include "common/cli/values.h"

namespace lab {
namespace {

namespace fs = std::filesystem;

// The files that a run's snapshots will replace.
// A run may have far more snapshots than its directory has files, so it is the files that are gone through.
std::vector<std::string> existing_snapshots(const std::string& output, int steps, int every) {
    std::vector<std::string> paths;
    if (every == 0) return paths;
    const size_t number_at = fs::path(output).stem().string().size() + 1;
    std::error_code unlistable;
    for (const auto& entry : fs::directory_iterator(fs::absolute(output).parent_path(), unlistable)) {
        const std::string name = entry.path().filename();
        int step = -1;
        std::from_chars(name.data() + std::min(number_at, name.size()), name.data() + name.size(), step);
        if (step < 0 || step > steps || step % every != 0) continue;
        const std::string path = snapshot_path(output, step, steps);
        if (fs::path(path).filename() == name) paths.push_back(path);
    }
    return paths;
}

}  // namespace

int parse_every(const std::optional<std::string>& value, const std::string& output) {
    if (!value) return 0;
    const int every = parse_int("--every", *value, 1);
    if (output == "-" || fs::path(output).parent_path() == "/dev" || output.rfind("/dev/fd/", 0) == 0) {
        throw UsageError(
            text("--every names its snapshots after OUTPUT, which must be a file, not '", output, "'"));
    }
    return every;
}

std::string snapshot_path(const std::string& output, int step, int steps) {
    fs::path path(output);
    const std::string number = text(std::setfill('0'), std::setw(int(text(steps).size())), step);
    return path.replace_extension(text('.', number, path.extension().string())).string();
}

Recording::Recording(Run& run, std::string output, Schedule schedule)
    : run_(run), path_(std::move(output)), schedule_(std::move(schedule)), output_(run.open_output(path_)) {
    for (const std::string& path : existing_snapshots(path_, schedule_.steps, schedule_.every)) {
        std::error_code unknown;
        // Opening and closing a named pipe would end its reader.
        if (!fs::is_fifo(path, unknown)) run.open_side_output(path);
    }
}

double Recording::record(Stepper& stepper, const std::function<void(OutputFile&)>& save) {
    const double seconds = simulate(stepper, schedule_, [&](int step) {
        OutputFile snapshot = run_.open_side_output(snapshot_path(path_, step, schedule_.steps));
        save(snapshot);
        snapshot.commit();
    });
    save(output_);
    return seconds;
}

}  // namespace lab

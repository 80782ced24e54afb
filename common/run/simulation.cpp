#include "common/run/simulation.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <iomanip>

#include "common/base/errors.h"
#include "common/cli/values.h"
#include "common/run/progress.h"

namespace lab {
namespace {

// A stretch is the steps between two looks at the clock. The first is sized for the slowest engine, so that
// a small problem is timed in one piece, and later ones grow until they take a noticeable time.
constexpr double updates_in_first_stretch = 1e8;
constexpr double seconds_per_stretch = 0.1;

}  // namespace

double simulate(Stepper& stepper, const Schedule& schedule, const std::function<void(int step)>& snapshot) {
    Progress progress(schedule.unit, schedule.steps);
    const int pass = stepper.steps_per_pass();
    long stretch = progress.is_watched() ? pass * (1 + long(updates_in_first_stretch / schedule.cells / pass))
                                         : schedule.steps;
    double seconds = 0;
    if (schedule.every > 0) snapshot(0);
    for (int done = 0; done < schedule.steps;) {
        int steps = int(std::min<long>(stretch, schedule.steps - done));
        if (schedule.every > 0) steps = std::min(steps, schedule.every - done % schedule.every);
        const double taken = stepper.advance(steps);
        seconds += taken;
        done += steps;
        if (schedule.every > 0 && done % schedule.every == 0) snapshot(done);
        if (steps == stretch && taken < seconds_per_stretch) stretch *= 4;
        progress.update(done);
    }
    return seconds;
}

int parse_every(const std::optional<std::string>& value, const std::string& output) {
    if (!value) return 0;
    const int every = parse_int("--every", *value, 1);
    if (output == "-" || std::filesystem::path(output).parent_path() == "/dev" ||
        output.rfind("/dev/fd/", 0) == 0) {
        throw UsageError(
            text("--every names its snapshots after OUTPUT, which must be a file, not '", output, "'"));
    }
    return every;
}

std::string snapshot_path(const std::string& output, int step, int steps) {
    std::filesystem::path path(output);
    const std::string number = text(std::setfill('0'), std::setw(int(text(steps).size())), step);
    return path.replace_extension(text('.', number, path.extension().string())).string();
}

// A run may have far more snapshots than its directory has files, so it is the files that are gone through.
std::vector<std::string> existing_snapshots(const std::string& output, int steps, int every) {
    namespace fs = std::filesystem;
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

}  // namespace lab

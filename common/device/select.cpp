#include "common/device/select.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "common/base/errors.h"
#include "common/device/device.h"

namespace lab::device {
namespace {

// Tells NAME.cpu that the choice is made and has been announced.
constexpr const char* handed_over = "CUDA_LABS_HANDED_OVER";

[[noreturn]] void become_host_build(char* const* argv) {
    const std::string host_build = std::filesystem::read_symlink("/proc/self/exe").string() + ".cpu";
    setenv(handed_over, "1", 1);
    execv(host_build.c_str(), argv);
    throw RunError(text("cannot start ", host_build, ", which runs the kernels on the CPU: ",
                        std::strerror(errno), "; `make` builds it, and it must stay beside this program"));
}

void refuse_or_announce_fallback(Choice choice, const std::string& reason) {
    const bool in_job = std::getenv("SLURM_JOB_ID") != nullptr;
    const std::string cure = is_host_build() ? "run `module load cuda` and `make` again" : "";
    if (in_job) {
        // CPU times in a job's log would pass for GPU times. Slurm names the node only to what runs on it.
        const char* const advice =
            std::getenv("SLURMD_NODENAME") != nullptr
                ? "ask for one with --gres=gpu:1"
                : "after salloc, put `srun` before the command to reach the GPU that --gres asked for";
        throw RunError(text("no GPU in this Slurm job (", reason, "): ", cure, cure.empty() ? "" : ", and ",
                            advice, ", or pass --device cpu"));
    }
    if (choice == Choice::gpu) {
        throw RunError(text("no GPU (", reason,
                            "): ", cure.empty() ? "run it on a GPU node, as `sbatch submit.sh` does" : cure,
                            ", or pass --device cpu"));
    }
    note(text("no GPU (", reason, "), so the kernels run on the CPU"));
}

}  // namespace

void select(Choice choice, char* const* argv) {
    if (is_host_build() && std::getenv(handed_over) != nullptr) return;
    if (choice != Choice::cpu) {
        const std::optional<std::string> reason = why_absent();
        if (!reason) return;
        refuse_or_announce_fallback(choice, *reason);
    }
    if (!is_host_build()) become_host_build(argv);
}

}  // namespace lab::device

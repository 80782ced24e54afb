// Runs before a starter's main. Where there is no GPU, it hands the process to the CPU's build, and says so.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

#ifdef CUDA_LABS_WITHOUT_NVCC
const char* const why_no_gpu = "built without nvcc";
const char* const cure = "run `module load cuda`, `make clean` and `make`";

bool has_gpu() { return false; }
void become_cpu_build(char** /* argv */) {}
#else
const char* const why_no_gpu = "no GPU";
const char* const cure = "run it with `srun --gres=gpu:1`, or in a job that asks for one";

// The CUDA runtime may not be called before main, but the driver may.
bool has_gpu() {
    void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
    void* const start = driver != nullptr ? dlsym(driver, "cuInit") : nullptr;
    return start != nullptr && reinterpret_cast<int (*)(unsigned)>(start)(0) == 0;
}

void become_cpu_build(char** argv) {
    char path[4096] = {};
    const ssize_t length = readlink("/proc/self/exe", path, sizeof path - sizeof ".cpu");
    if (length > 0) std::memcpy(path + length, ".cpu", sizeof ".cpu");
    execv(path, argv);  // NOLINT(clang-analyzer-optin.taint.GenericTaint): the path is our own
    std::fprintf(stderr, "cannot start %s, which `make` builds for the CPU\n", path);
    std::exit(1);
}
#endif

__attribute__((constructor)) void choose_device(int /* argc */, char** argv) {
    const char* const variable = std::getenv("CUDA_LABS_DEVICE");
    const char* const choice = variable != nullptr ? variable : "auto";
    if (std::strcmp(choice, "cpu") != 0) {
        if (has_gpu()) return;
        // In a job's log, CPU times would pass for GPU times.
        if (std::strcmp(choice, "gpu") == 0 || std::getenv("SLURM_JOB_ID") != nullptr) {
            std::fprintf(stderr, "%s: %s: %s; or set CUDA_LABS_DEVICE=cpu\n", argv[0], why_no_gpu, cure);
            std::exit(1);
        }
        std::fprintf(stderr, "%s: %s, so the kernels run on the CPU\n", argv[0], why_no_gpu);
    }
    become_cpu_build(argv);
}

}  // namespace

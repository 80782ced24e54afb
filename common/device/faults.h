// CUDA's error codes in a user's terms. The functions are pure, so every fault can be tested without a GPU.
#pragma once

#include <string>

namespace lab::device {

// What a program can find out when cudaGetDeviceCount fails.
struct StartFailure {
    int error;                    // a cudaError_t
    int driver_version;           // 12020 for 12.2, and 0 without a driver
    int runtime_version;          // of the toolkit that built the program
    bool has_device_files;        // /dev/nvidiactl exists
    const char* visible_devices;  // CUDA_VISIBLE_DEVICES, or null
};

struct Diagnosis {
    bool gpu_is_present;  // then the CPU must not stand in for it
    std::string explanation;
};

Diagnosis diagnose(const StartFailure& failure);

// What to do about a cudaError_t, or "".
std::string cure_for_code(int error);

// "12.2" for 12020.
std::string version_text(int version);

}  // namespace lab::device

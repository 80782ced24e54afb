// Prints the GPU's name for the test scripts. Exit status: 0 there is one, 3 there is none, 1 it fails.
#include <cstdio>
#include <exception>

#include "common/device/device.h"

int main() {
    try {
        const auto reason = lab::device::why_absent();
        std::puts(reason ? reason->c_str() : lab::device::name().c_str());
        return reason ? 3 : 0;
    } catch (const std::exception& error) {
        std::puts(error.what());
        return 1;
    }
}

#include "common/base/errors.h"

#include <cstdio>

namespace lab {
namespace {

std::string& program_name() {
    static std::string name = "cuda-labs";
    return name;
}

}  // namespace

void note(const std::string& message) {
    std::fprintf(stderr, "%s: %s\n", program_name().c_str(), message.c_str());
}

void set_program_name(const std::string& name) { program_name() = name; }

}  // namespace lab

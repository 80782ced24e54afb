// The assignment's four kernels, row by row.
#pragma once

#include <map>
#include <string>
#include <vector>

inline std::map<std::string, std::vector<float>> named_effects() {
    return {
        {"identity", {0, 0, 0, 0, 1, 0, 0, 0, 0}},
        {"edge", {-1, -1, -1, -1, 8, -1, -1, -1, -1}},
        {"sharpen", {0, -1, 0, -1, 5, -1, 0, -1, 0}},
        {"blur", {.004f, .016f, .023f, .016f, .004f, .016f, .064f, .094f, .064f, .016f, .023f, .094f, .141f,
                  .094f, .023f, .016f, .064f, .094f, .064f, .016f, .004f, .016f, .023f, .016f, .004f}}};
}

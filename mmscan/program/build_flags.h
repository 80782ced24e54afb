// What the course's compiler flags ask for. The driver takes them as the defaults of its options.
#pragma once

namespace mmscan {

struct BuildFlags {
    int blocks, side;  // G and S
    bool verbose, interactive, random, checking;
};

BuildFlags build_flags();

}  // namespace mmscan

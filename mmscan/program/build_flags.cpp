#include "build_flags.h"

#include "../mmscan.h"

static_assert(G >= 1 && G <= 2147483647, "G must be a whole number from 1 to 2147483647");
static_assert(S >= 1 && S <= 32, "S must be a whole number from 1 to 32");

namespace mmscan {

BuildFlags build_flags() {
    BuildFlags flags{G, S, false, false, false, false};
#ifdef VERBOSE
    flags.verbose = true;
#endif
#ifdef INTERACTIVE
    flags.interactive = true;
#endif
#ifdef RANDOM
    flags.random = true;
#endif
#ifdef CHECKING
    flags.checking = true;
#endif
    return flags;
}

}  // namespace mmscan

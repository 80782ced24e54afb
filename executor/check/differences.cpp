#include "executor/check/differences.h"

#include "executor/check/findings.h"
#include "executor/mimic/differences.h"
#include "executor/watch/sites.h"

namespace cuda_host::watched {
namespace {

struct Wording {
    const char *kind, *title, *advice;
};

Wording wording_of(Difference::Kind kind) {
    switch (kind) {
        case Difference::cast:
            return {"cast", "cast of a value that does not fit",
                    "Clamp it first, as in fminf(fmaxf(x, 0), 255) for a pixel."};
        case Difference::shift:
            return {"shift", "shift by the width of its type or more",
                    "Treat that count by itself, or shift a wider type, as in (1ull << n) - 1."};
        case Difference::division:
            return {"division", "integer division by 0", "Test the divisor before you divide."};
        case Difference::host_branch:
            return {"host-branch", "the GPU's branch is not checked", "Try that branch on a GPU."};
        default:
            return {"host-branch", "the GPU's branch is not checked",
                    "That branch may be what keeps the threads in order, so races in this kernel are not "
                    "reported."};
    }
}

}  // namespace

void report_difference(const Difference& difference) {
    const Wording wording = wording_of(difference.kind);
    if (!is_first(wording.kind, uintptr_t(difference.file), uintptr_t(moment.kernel) << 32 | difference.line))
        return;
    report({wording.kind,
            wording.title,
            here(),
            who() + " " + deed_of(difference),
            {},
            std::string(outcome_of(difference)) + " " + wording.advice,
            "",
            difference.kind == Difference::host_branch_without_order ? hides_order : 0u});
}

}  // namespace cuda_host::watched

#include "executor/check/locals.h"

#include "executor/check/order.h"

namespace cuda_host::watched {
namespace {

struct Overflow {
    const Site* site;
    Cell block_start;
} last_overflow[max_block_threads];

}  // namespace

void report_local_overrun(const LocalIndex& access) {
    const Place place = here();
    if (is_first("local", place)) {
        const std::string index =
            access.dimension == 0
                ? text("`%s[%lld]`", access.name, access.index)
                : text("index %lld in dimension %u of `%s`", access.index, access.dimension + 1, access.name);
        const bool is_negative = int(access.index) < 0;
        report({"out-of-bounds",
                "access outside a local array",
                place,
                who() + " uses " + index + text(", and the last index is %zu", access.count - 1),
                {},
                is_negative
                    ? "The index has gone below 0. Test it before it is used."
                    : "Compare the array's size with the largest index. The size is fixed when the kernel "
                      "is compiled, and must be enough for every input."});
    }
    give_up_launch();
}

void report_unset(const Site& site, const char* name, bool is_never_assigned) {
    if (!is_first("unset-variable", site.number)) return;
    report(
        {"unset-variable",
         "use of a variable that has no value",
         site.place,
         who() + text(" uses `%s` before anything was assigned to it", name),
         {},
         "A local variable starts with garbage. Give it a value where it is declared, such as 0 for a sum.",
         text("%u %s", moment.kernel, name),
         is_never_assigned ? 0u : unsigned(may_be_right)});
}

void note_overflow(const Site& site) { last_overflow[running_thread()] = {&site, times.block_start}; }

bool blames_overflow(const Site& access) {
    const Overflow& overflow = last_overflow[running_thread()];
    if (!overflow.site || overflow.block_start != times.block_start) return false;
    report(
        {"index-overflow",
         "an index overflows",
         overflow.site->place,
         who() + " gets a result that does not fit its type; an int ends at 2,147,483,647",
         {{access.place, text("it then %s far outside the array here", verb(access.access))}},
         "Compute the index in size_t from its first product on, as in (size_t)row * columns, and keep it in "
         "a size_t."});
    return true;
}

}  // namespace cuda_host::watched

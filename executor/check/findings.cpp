#include "executor/check/findings.h"

#include <map>
#include <set>
#include <tuple>

namespace cuda_host::watched {
namespace {

struct Tally {
    size_t number;
    uint64_t count;
};

using Tallies = std::map<std::tuple<const char*, uintptr_t, uintptr_t>, Tally>;
Tallies& tallies() { return immortal<Tallies>(); }

}  // namespace

bool is_first(const char* kind, uintptr_t one, uintptr_t other) {
    Tally& tally = tallies().try_emplace({kind, one, other}, Tally{tallies().size() + 1, 0}).first->second;
    return ++tally.count == 1;
}

void report(const Finding& finding) {
    using std::to_string;
    std::vector<std::string> record{"finding",
                                    to_string(tallies().size()),
                                    to_string(moment.operation),
                                    to_string(finding.kernel ? finding.kernel : moment.kernel),
                                    finding.kind,
                                    finding.title,
                                    finding.advice,
                                    finding.cause,
                                    to_string(finding.facts),
                                    to_string(finding.unless),
                                    to_string(finding.place),
                                    finding.what};
    for (const Note& note : finding.notes) record.insert(record.end(), {to_string(note.place), note.text});
    write_record(record);
    write_record({"culprit", to_string(tallies().size()), to_string(finding.culprit.time),
                  to_string(finding.culprit.offset), to_string(here())});
    tell_debugger(finding.kind, finding.culprit);
}

void withdraw(const char* kind, uintptr_t one) {
    write_record({"withdrawn", std::to_string(tallies().at({kind, one, 0}).number)});
}

void excuse(Place place) {
    if (immortal<std::set<Place>>().insert(place).second) write_record({"excuse", std::to_string(place)});
}

void write_counts() {
    for (const auto& [key, tally] : tallies())
        write_record({"count", std::to_string(tally.number), std::to_string(tally.count)});
}

}  // namespace cuda_host::watched

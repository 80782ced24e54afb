#include "rule.h"

#include <algorithm>
#include <cctype>
#include <climits>
#include <cstdlib>

namespace life {
namespace {

// "B3/S23", "b3s32", "S23/B3", "23/3", "Life", and the bit map that Golly makes of it.
bool is_life(std::string name) {
    if (name.rfind("MAP", 0) == 0) {
        return name.substr(0, name.find('=')) ==
               "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA";
    }
    std::transform(name.begin(), name.end(), name.begin(),
                   [](unsigned char c) { return char(std::tolower(c)); });
    std::replace(name.begin(), name.end(), '_', '/');
    if (const size_t at = name.find("32"); at != name.npos) name.replace(at, 2, "23");
    const char* const spellings[] = {"",      "b3/s23", "b3s23", "s23/b3", "s23b3", "23/3",        "23/3/2",
                                     "b3/23", "3/s23",  "23/b3", "s23/3",  "life",  "conway'slife"};
    return std::find(std::begin(spellings), std::end(spellings), name) != std::end(spellings);
}

const char* surface_name(char letter) {
    switch (letter) {
        case 'T': return "a torus";
        case 'K': return "a Klein bottle";
        case 'C': return "a cross-surface";
        case 'S': return "a sphere";
        default: return "an unknown grid";
    }
}

}  // namespace

std::optional<Extent> require_life_rule(const std::string& rule, const Scanner& where) {
    std::string name = rule;
    for (const std::string blank : {" ", "\t", "\u00a0"}) {
        for (size_t at = name.find(blank); at != name.npos; at = name.find(blank, at))
            name.erase(at, blank.size());
    }
    // A comma ends the rule, unless it stands in a plane's size.
    for (size_t at = name.find(','); at != name.npos; at = name.find(',', at + 1)) {
        if (!std::isdigit((unsigned char)name[at + 1])) name.erase(at);
    }
    const size_t colon = std::min(name.find(':'), name.size());
    if (!is_life(name.substr(0, colon))) {
        where.refuse("the rule " + lab::quoted_excerpt(name), "Conway's, B3/S23");
    }
    if (colon + 1 >= name.size()) return std::nullopt;

    const char surface = char(std::toupper((unsigned char)name[colon + 1]));
    if (surface != 'P') {
        where.refuse(lab::text(surface_name(surface), " in ", lab::quoted_excerpt(name)),
                     "a plane, since all outside this board is dead");
    }
    char* rest = nullptr;
    const long width = std::strtol(name.c_str() + colon + 2, &rest, 10);
    const long height = *rest == ',' ? std::strtol(rest + 1, &rest, 10) : width;
    if (*rest != '\0' || std::min(width, height) < 0 || std::max(width, height) > INT_MAX) {
        where.refuse(lab::quoted_excerpt(name), "a plane's size, as in B3/S23:P256,256");
    }
    return Extent{int(width), int(height)};
}

}  // namespace life

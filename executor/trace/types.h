// The types of a kernel's arrays, and the place that an expression such as `p[5].x` stands for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executor/watch/regions.h"

namespace cuda_host::watched {

struct TypeInfo {
    struct Member {
        const char* name;
        size_t offset;
        const TypeInfo* type;
    };
    unsigned number = 0;  // in the log
    char kind = '?';
    size_t bytes = 0;
    const TypeInfo* inner = nullptr;  // of a pointer or an array
    std::vector<Member> members;
};

namespace trace {

// The first call also writes it to the log.
const TypeInfo& type_from(Describe describe);

struct Name {
    std::string name;
    Role role;
    uintptr_t start;
    const TypeInfo* type;  // of a variable as a whole, and else of what is pointed at
};

// The pointers in a struct that a kernel takes by value, as "A.elements".
void add_pointers_in(const std::string& path, uintptr_t object, const TypeInfo& type,
                     std::vector<Name>& names);

// Nothing unless the element starts with this name, and fits its type.
std::optional<Span> find_element(const std::string& element, const Name& name);

}  // namespace trace
}  // namespace cuda_host::watched

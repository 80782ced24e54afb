#include "executor/trace/types.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "executor/watch/paths.h"

namespace cuda_host::watched {

void set_type(TypeInfo& type, char kind, size_t bytes, Describe inner) {
    type.kind = kind;
    type.bytes = bytes;
    if (inner) type.inner = &trace::type_from(inner);
}

void add_member(TypeInfo& type, const char* name, size_t offset, Describe describe) {
    type.members.push_back({name, offset, &trace::type_from(describe)});
}

namespace trace {
namespace {

constexpr size_t most_pointers_in_array = 64;

uintptr_t pointer_at(uintptr_t address) {
    uintptr_t pointer = 0;
    memcpy(&pointer, reinterpret_cast<void*>(address), sizeof pointer);
    return pointer;
}

struct Object {
    uintptr_t address;
    const TypeInfo* type;
};

// `rest` starts with "[5]". A lone index into an array of several dimensions counts through all of them.
Object take_index(Object first, const char*& rest) {
    char* end = nullptr;
    const long long index = strtoll(rest + 1, &end, 10);
    const bool is_lone = rest[-1] != ']' && end[1] != '[';
    while (is_lone && first.type->kind == '[') first.type = first.type->inner;
    rest = end + 1;
    return {first.address + index * first.type->bytes, first.type};
}

// `rest` starts with ".x".
std::optional<Object> take_member(Object object, const char*& rest) {
    const std::string name(rest + 1, strcspn(rest + 1, ".["));
    rest += 1 + name.size();
    for (const TypeInfo::Member& member : object.type->members) {
        if (member.name == name) return Object{object.address + member.offset, member.type};
    }
    return std::nullopt;
}

std::optional<Object> first_element_of(Object object) {
    if (object.type->kind == '[') return Object{object.address, object.type->inner};
    Region* region = live_region_at(reinterpret_cast<void*>(object.address));
    if (object.type->kind != '*' || !region) return std::nullopt;
    open_region(*region);
    return Object{pointer_at(object.address), object.type->inner};
}

}  // namespace

const TypeInfo& type_from(Describe describe) {
    auto& known = immortal<std::map<Describe, TypeInfo>>();
    const auto [found, is_new] = known.try_emplace(describe);
    TypeInfo& type = found->second;
    if (!is_new) return type;
    type.number = known.size();
    // It is the program's code and has its hooks, but it is no part of the kernel.
    const uintptr_t own_top = std::exchange(stack_top, 0);
    Path* const own_path = std::exchange(running_path, nullptr);
    describe(type);
    running_path = own_path;
    stack_top = own_top;

    std::vector<std::string> record{"type", text("%u", type.number), text("%c", type.kind),
                                    text("%zu", type.bytes), text("%u", type.inner ? type.inner->number : 0)};
    for (const TypeInfo::Member& member : type.members)
        record.push_back(text("%s %zu %u", member.name, member.offset, member.type->number));
    write_record(record);
    return type;
}

void add_pointers_in(const std::string& path, uintptr_t object, const TypeInfo& type,
                     std::vector<Name>& names) {
    if (type.kind == '*') names.push_back({path, Role::parameter, pointer_at(object), type.inner});
    for (const TypeInfo::Member& member : type.members)
        add_pointers_in(path + "." + member.name, object + member.offset, *member.type, names);
    if (type.kind != '[' || type.inner->bytes == 0) return;
    for (size_t i = 0; i < std::min(type.bytes / type.inner->bytes, most_pointers_in_array); ++i)
        add_pointers_in(path + text("[%zu]", i), object + i * type.inner->bytes, *type.inner, names);
}

std::optional<Span> find_element(const std::string& element, const Name& name) {
    if (element.compare(0, name.name.size(), name.name) != 0) return std::nullopt;
    const char* rest = element.c_str() + name.name.size();
    std::optional<Object> object = Object{name.start, name.type};
    const bool has_elements = name.role == Role::variable && strchr("[*", name.type->kind);
    if (*rest == '[' && !has_elements) object = take_index(*object, rest);
    while (object && *rest) {
        if (*rest == '.') {
            object = take_member(*object, rest);
        } else if (*rest != '[') {
            return std::nullopt;
        } else {
            object = first_element_of(*object);
            if (object) object = take_index(*object, rest);
        }
    }
    if (!object || object->type->bytes == 0) return std::nullopt;
    return Span{object->address, object->type->bytes};
}

}  // namespace trace
}  // namespace cuda_host::watched

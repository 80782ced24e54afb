// What a watched kernel calls its arrays, and their types. compile/locals.awk and names.awk put in the calls.
#pragma once

#include <stddef.h>

#include <type_traits>

struct __half;  // NOLINT(bugprone-reserved-identifier)

namespace cuda_host {
namespace watched {

// ---- Types. Only a trace asks for one.

struct TypeInfo;
using Describe = void (*)(TypeInfo&);

// `kind` is i, u or f for a number, * for a pointer, [ for an array, and { for a struct.
void set_type(TypeInfo& type, char kind, size_t bytes, Describe inner = nullptr);
void add_member(TypeInfo& type, const char* name, size_t offset, Describe describe);

template <class T, class = void>
struct TypeOf {
    static void describe(TypeInfo&) {}
};
template <class T>
constexpr Describe type_of() {
    return TypeOf<std::remove_cv_t<T>>::describe;
}

template <class T>
struct TypeOf<T, std::enable_if_t<std::is_arithmetic<T>::value>> {
    static void describe(TypeInfo& type) {
        set_type(type, std::is_floating_point<T>::value ? 'f' : "ui"[std::is_signed<T>::value], sizeof(T));
    }
};
template <class T>
struct TypeOf<T, std::enable_if_t<std::is_enum<T>::value>> : TypeOf<std::underlying_type_t<T>> {};
template <>
struct TypeOf<__half> {
    static void describe(TypeInfo& type) { set_type(type, 'f', 2); }
};
template <class T>
struct TypeOf<T*> {
    static void describe(TypeInfo& type) { set_type(type, '*', sizeof(void*), type_of<T>()); }
};
template <class T, size_t Count>
struct TypeOf<T[Count]> {
    static void describe(TypeInfo& type) { set_type(type, '[', sizeof(T[Count]), type_of<T>()); }
};

// C++ cannot list a struct's members. So names.awk adds an overload that tries every name that it has seen.
template <class T>
struct MembersOf {};
inline void add_members(TypeInfo&, ...) {}

template <class T, class Member, class Base>
std::enable_if_t<std::is_object<Member>::value && std::is_convertible<Member Base::*, Member T::*>::value>
add_if_data(TypeInfo& type, const char* name, Member Base::*inherited) {
    Member T::*const member = inherited;
    size_t offset = 0;  // which is all that such a pointer holds
    __builtin_memcpy(&offset, &member, sizeof offset);
    add_member(type, name, offset, type_of<Member>());
}
template <class T, class Name>
auto try_member(TypeInfo& type, const char* name)
    -> decltype(add_if_data<T>(type, name, Name::template of<T>())) {
    add_if_data<T>(type, name, Name::template of<T>());
}
template <class T, class Name>
void try_member(TypeInfo&, ...) {}

template <class T>
struct TypeOf<T, std::enable_if_t<(std::is_class<T>::value || std::is_union<T>::value) && sizeof(T) != 0>> {
    static void describe(TypeInfo& type) {
        set_type(type, '{', sizeof(T));
        add_members(type, MembersOf<T>());
    }
};

// ---- Names

// A local pointer moves unless it has one value, in all threads.
enum class Role {
    parameter,
    const_parameter,
    struct_parameter,
    variable,
    dynamic_shared,
    local,
    moving_local
};

bool wants_names();  // true once in each launch
void add_array_name(const volatile void* start, size_t element_bytes, const char* name);
void add_typed_name(Role role, const volatile void* start, Describe describe, const char* name);

template <class T, class = std::enable_if_t<std::is_object<T>::value>, size_t Bytes = sizeof(T)>
__attribute__((always_inline)) inline void name_array(T* start, const char* name) {
    add_array_name(start, Bytes, name);
    add_typed_name(std::is_const<T>::value ? Role::const_parameter : Role::parameter, start, type_of<T>(),
                   name);
}
inline void name_array(...) {}

template <class T>
std::enable_if_t<std::is_class<T>::value> name_parameter(const T& parameter, const char* name) {
    add_typed_name(Role::struct_parameter, __builtin_addressof(parameter), type_of<T>(), name);
}
template <class T>
std::enable_if_t<std::is_pointer<T>::value> name_parameter(const T& parameter, const char* name) {
    name_array(parameter, name);
}
template <class T>
void name_parameter(const T&, const void*) {}

template <class T>
__attribute__((always_inline)) inline std::enable_if_t<!std::is_function<T>::value> name_pointer(
    Role role, T* start, const char* name) {
    add_typed_name(role, start, type_of<T>(), name);
}
template <class T>
void name_pointer(Role, const T&, const void*) {}

}  // namespace watched
}  // namespace cuda_host

// Two helpers for all parts of the runtime.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <string>

namespace cuda_host {

// State that must outlive static destructors, which may still free memory or destroy events.
template <class T>
T& immortal() {
    static T* const object = new T();
    return *object;
}

__attribute__((format(printf, 1, 2))) inline std::string text(const char* format, ...) {
    char buffer[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    return buffer;
}

}  // namespace cuda_host

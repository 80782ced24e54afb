// Stands at the top of a copy of a student's source, in which `rewrite --launches` has turned each launch
// into
//     CUDA_HOST_KERNEL(kernel)(grid, block)(arguments)
// That makes the launch, times it, and adds a line to the file that launches.py reads.
#ifndef CUDA_LABS_LAUNCHES
#define CUDA_LABS_LAUNCHES
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

// clang-format off
#define CUDA_HOST_KERNEL(...) ::cuda_labs::timed(#__VA_ARGS__, __LINE__,                                 \
    [&](auto cuda_labs_pick) -> decltype(cuda_labs_pick(__VA_ARGS__)) { return {}; },                    \
    [&](const ::cuda_labs::Shape& cuda_labs_shape, auto&... cuda_labs_arguments) {                       \
        __VA_ARGS__<<<cuda_labs_shape.grid, cuda_labs_shape.block, cuda_labs_shape.shared_bytes,         \
                      cuda_labs_shape.stream>>>(cuda_labs_arguments...);                                 \
    })
// clang-format on

namespace cuda_labs {

struct Shape {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
};

inline std::string in_hex(const void* bytes, size_t count) {
    std::string text;
    for (size_t i = 0; i < count; ++i) {
        const unsigned char byte = static_cast<const unsigned char*>(bytes)[i];
        text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    }
    return text;
}

// The 8 bytes that a word of an argument points at, or nothing if it is no pointer to the device's memory.
inline std::string first_element(const void* word) {
    cudaPointerAttributes where;
    char element[8];
    const bool found = word && cudaPointerGetAttributes(&where, word) == cudaSuccess && where.devicePointer &&
                       cudaMemcpy(element, word, sizeof element, cudaMemcpyDefault) == cudaSuccess;
    cudaGetLastError();  // the program must not see our error
    return found ? in_hex(element, sizeof element) : "";
}

// An argument is taken in words of a pointer's size, since a struct may hold pointers.
template <class Argument>
int add_words(std::vector<const void*>& words, const Argument& argument) {
    const size_t start = words.size();
    words.resize(start + (sizeof argument + sizeof(void*) - 1) / sizeof(void*));
    std::memcpy(&words[start], (const void*)&argument, sizeof argument);
    return 0;
}

template <class Start>
struct Site {
    const char* kernel;
    int line;
    Start start;
    Shape shape;

    template <class... Arguments>
    void launch(Arguments&... arguments) const {
        std::vector<const void*> words;
        (void)std::initializer_list<int>{add_words(words, arguments)...};
        cudaError_t error = cudaPeekAtLastError();
        std::vector<std::string> seen;
        for (const void* word : words) seen.push_back(in_hex(&word, sizeof word) + ":" + first_element(word));

        cudaEvent_t started, ended;
        cudaEventCreate(&started);
        cudaEventCreate(&ended);
        cudaEventRecord(started, shape.stream);
        start(shape, arguments...);
        if (error == cudaSuccess) error = cudaPeekAtLastError();
        cudaEventRecord(ended, shape.stream);
        if (error == cudaSuccess) error = cudaEventSynchronize(ended);
        float milliseconds = 0;
        cudaEventElapsedTime(&milliseconds, started, ended);
        cudaEventDestroy(started);
        cudaEventDestroy(ended);

        FILE* log = std::fopen(std::getenv("CUDA_LABS_LAUNCH_LOG"), "a");
        if (!log) std::perror("cannot log a launch"), std::exit(1);
        std::fprintf(log, "%s\t%d\t%u\t%u\t%u\t%p\t%.9f\t%s\t", kernel, line, shape.grid.x,
                     shape.grid.y * shape.grid.z, shape.block.x * shape.block.y * shape.block.z,
                     (void*)shape.stream, milliseconds / 1000.0,
                     error == cudaSuccess ? "" : cudaGetErrorString(error));
        for (size_t i = 0; i < words.size() && error == cudaSuccess; ++i)
            std::fprintf(log, "%s:%s ", seen[i].c_str(), first_element(words[i]).c_str());
        std::fputc('\n', log);
        if (std::fclose(log) != 0) std::perror("cannot log a launch"), std::exit(1);
    }
};

// For a template or an overloaded kernel, the arguments choose the function.
template <class Start, class Function>
struct Call {
    Site<Start> site;
    template <class... Arguments>
    void operator()(Arguments&&... arguments) const {
        site.launch(arguments...);
    }
};

// For one function they are converted first, so NULL and {1, 2} can be passed.
template <class Start, class... Parameters>
struct Call<Start, void (*)(Parameters...)> {
    Site<Start> site;
    void operator()(const Parameters&... arguments) const { site.launch(arguments...); }

    template <class... Fewer, class = std::enable_if_t<(sizeof...(Fewer) < sizeof...(Parameters))>>
    void operator()(Fewer&&... arguments) const {
        site.launch(arguments...);
    }
};

struct AnyFunction {
    template <class Function>
    Function* operator()(Function*) const;
};
template <class Find>
auto function_of(Find find, int) -> decltype(find(AnyFunction()));
template <class Find>
void function_of(Find, long);

template <class Start, class Function>
struct Kernel {
    const char* name;
    int line;
    Start start;
    Call<Start, Function> operator()(dim3 grid, dim3 block, size_t shared_bytes = 0,
                                     cudaStream_t stream = nullptr) const {
        return {{name, line, start, {grid, block, shared_bytes, stream}}};
    }
};

template <class Find, class Start>
auto timed(const char* name, int line, Find find, Start start) {
    return Kernel<Start, decltype(function_of(find, 0))>{name, line, start};
}

}  // namespace cuda_labs
#endif

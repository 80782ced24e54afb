// Where the executable's own parts lie in memory.
#pragma once

#include <link.h>

#include <cstdint>
#include <vector>

#include "executor/runtime/support.h"

namespace cuda_host::watched {

struct Span {
    uintptr_t start = 0;
    size_t bytes = 0;

    [[gnu::always_inline]] bool holds(uintptr_t address) const { return address - start < bytes; }
    bool holds(uintptr_t address, size_t count) const {
        return holds(address) && count <= bytes - (address - start);
    }
};

struct Image {
    uintptr_t base = 0;
    Span code;
    Span thread_locals;           // those of the host thread that made this
    std::vector<Span> read_only;  // string literals, constant tables and tables of virtual functions

    Image() { dl_iterate_phdr(read_segments, this); }

  private:
    static int read_segments(dl_phdr_info* file, size_t, void* self) {
        Image& image = *static_cast<Image*>(self);
        image.base = file->dlpi_addr;
        for (const auto* segment = file->dlpi_phdr; segment != file->dlpi_phdr + file->dlpi_phnum;
             ++segment) {
            const Span span{file->dlpi_addr + segment->p_vaddr, segment->p_memsz};
            const bool loaded = segment->p_type == PT_LOAD;
            if (loaded && segment->p_flags & PF_X) image.code = span;
            if (segment->p_type == PT_TLS) image.thread_locals = {uintptr_t(file->dlpi_tls_data), span.bytes};
            if (segment->p_type == PT_GNU_RELRO || (loaded && !(segment->p_flags & PF_W)))
                image.read_only.push_back(span);
        }
        return 1;  // the executable comes first, and the libraries are of no interest
    }
};

inline const Image& image() { return immortal<Image>(); }

}  // namespace cuda_host::watched

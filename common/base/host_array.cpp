#include "common/base/host_array.h"

#include <sys/mman.h>

#include <new>

namespace lab {

void* allocate_zeros(size_t count, size_t element_bytes) {
    void* const memory = std::calloc(std::max<size_t>(count, 1), element_bytes);
    if (memory == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    constexpr size_t huge_page = size_t(2) << 20;
    void* first_page = memory;
    size_t bytes = count * element_bytes;
    if (std::align(huge_page, huge_page, first_page, bytes) != nullptr) {
        madvise(first_page, bytes / huge_page * huge_page, MADV_HUGEPAGE);  // if refused, small pages serve
    }
#endif
    return memory;
}

}  // namespace lab

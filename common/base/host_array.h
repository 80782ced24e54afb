// Large arrays on the host. A std::vector would be cleared by one thread, 4 KB at a fault, which takes longer
// than most kernels do.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <type_traits>

namespace lab {

// Like calloc, but asks for huge pages, and throws std::bad_alloc.
void* allocate_zeros(size_t count, size_t element_bytes);

// Starts as zeros. A large one gets its pages when they are first touched, so fill it on all cores.
template <class T>
class HostArray {
    static_assert(std::is_arithmetic_v<T>);

  public:
    HostArray() = default;
    explicit HostArray(size_t size)
        : size_(size), values_(static_cast<T*>(allocate_zeros(size, sizeof(T)))) {}
    HostArray(const T* values, size_t size) : HostArray(size) { std::copy_n(values, size, data()); }
    HostArray(const HostArray& other) : HostArray(other.data(), other.size_) {}
    HostArray(HostArray&& other) noexcept { swap(other); }
    HostArray& operator=(HostArray other) noexcept {
        swap(other);
        return *this;
    }

    size_t size() const { return size_; }
    T* data() { return values_.get(); }
    const T* data() const { return values_.get(); }
    T* begin() { return data(); }
    T* end() { return data() + size_; }

    bool operator==(const HostArray& other) const {
        return size_ == other.size_ && std::equal(data(), data() + size_, other.data());
    }

  private:
    struct Free {
        void operator()(T* values) const { std::free(values); }
    };

    void swap(HostArray& other) noexcept {
        std::swap(size_, other.size_);
        std::swap(values_, other.values_);
    }

    size_t size_ = 0;
    std::unique_ptr<T, Free> values_;
};

}  // namespace lab

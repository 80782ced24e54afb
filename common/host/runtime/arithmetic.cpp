// The few device functions that cannot be inline.
#include <atomic>
#include <cmath>

namespace cuda_host {

#ifdef __x86_64__
// False until static initialisation reaches it, which only costs time.
extern const bool cpu_has_fma = (__builtin_cpu_init(), __builtin_cpu_supports("fma"));

float library_fma(float a, float b, float c) { return std::fma(a, b, c); }
double library_fma(double a, double b, double c) { return std::fma(a, b, c); }
#endif

// An update rather than a fence, because ThreadSanitizer follows only the former.
void fence(bool only_for_block) {
    static std::atomic<unsigned> fences{0};
    if (!only_for_block) ++fences;
}

}  // namespace cuda_host

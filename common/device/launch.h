// The shape of a launch, for code that knows no CUDA.
#pragma once

#include <algorithm>
#include <optional>

// Marks a function in a header that both kernels and ordinary C++ call.
#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

namespace lab {

// The same on every card from sm_30 on.
constexpr int max_grid_x = 2147483647;
constexpr int max_grid_y = 65535;
constexpr int max_block_side = 32;

struct Extent {
    int x, y;
};

struct Launch {
    Extent grid, block;
};

template <class T, class U>
HOST_DEVICE constexpr T ceil_div(T amount, U part) {
    return amount / T(part) + (amount % T(part) != 0);
}

// Square blocks in the grid that the user asked for, or else in one that covers `data` as far as CUDA allows.
inline Launch square_launch(Extent data, int block, std::optional<Extent> grid) {
    const Extent covering{ceil_div(data.x, block), std::min(ceil_div(data.y, block), max_grid_y)};
    return {grid.value_or(covering), {block, block}};
}

}  // namespace lab

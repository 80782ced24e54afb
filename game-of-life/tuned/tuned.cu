// The `tuned` engine: two boards of groups on the device, and the choice between strips and tiles.
#include <utility>

#include "../program/engines.h"
#include "common/device/cuda_helpers.h"
#include "common/device/device.h"
#include "common/device/staged_copy.h"
#include "kernels.h"

namespace life {
namespace {

// Up to here a board has too few rows for each warp's band to be worth walking.
constexpr double tiled_cells_per_sm = 560'000;

// Bits 0, 4, 8, ..., 28 as one byte, and back.
__device__ uint32_t gather_fourths(uint32_t bits) {
    bits &= 0x11111111;
    bits = (bits | bits >> 3) & 0x03030303;
    bits = (bits | bits >> 6) & 0x000f000f;
    return (bits | bits >> 12) & 0xff;
}

__device__ uint32_t spread_fourths(uint32_t bits) {
    bits &= 0xff;
    bits = (bits | bits << 12) & 0x000f000f;
    bits = (bits | bits << 6) & 0x03030303;
    return (bits | bits << 3) & 0x11111111;
}

// Turns a Board's plain words into the order of group.cuh, or back.
__global__ void reorder(const Group* from, Group* to, size_t count, bool interleave) {
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count;
         i += size_t(gridDim.x) * blockDim.x) {
        const Group in = from[i];
        Group out{};
#pragma unroll
        for (int plain = 0; plain < group_words; plain++) {
#pragma unroll
            for (int k = 0; k < group_words; k++) {
                if (interleave) {
                    out.word[k] |= gather_fourths(in.word[plain] >> k) << (8 * plain);
                } else {
                    out.word[plain] |= spread_fourths(in.word[k] >> (8 * plain)) << k;
                }
            }
        }
        to[i] = out;
    }
}

class TunedLife : public Simulation {
  public:
    TunedLife(const Board& board, Plan plan)
        : plan_(plan),
          size_(board.size()),
          tile_(plan.tiled ? TileShape{plan.rows, plan.groups, plan.generations} : best_tile_shape(size_)),
          pitch_(lab::ceil_div(size_.y, group_cells)),
          groups_(size_t(size_.x) * pitch_),
          first_(groups_),
          second_(groups_),
          counts_(plan.tiled ? 1 : 1 + strips_shape(size_, plan.rows).grid.x) {
        lab::upload(spare_->get(), board.row(0), lab::Rows::flat(groups_ * sizeof(Group)));
        launch_reorder(*spare_, *current_, true);

        // A kernel is loaded at its first launch. Let that happen on a column of groups, cut like the board's
        // last.
        const GroupBoard scrap{current_->get(), std::min(size_.x, tile_.rows),
                               (size_.y - 1) % group_cells + 1, 1};
        tiles_pass(scrap, 1);
        if (!plan_.tiled) strips_passes(scrap, 1);
    }

    double advance(int steps) override {
        GpuTimer timer;
        while (!plan_.tiled && steps >= strip_generations) {
            const int passes = std::min(steps, plan_.generations) / strip_generations;
            strips_passes(board(), passes);
            if (passes % 2 == 1) std::swap(current_, spare_);
            steps -= passes * strip_generations;
        }
        // Tiles take what is left. They overlap least when their passes are equally long.
        for (int passes = lab::ceil_div(steps, tile_.generations); passes > 0; passes--) {
            const int generations = steps / passes;
            tiles_pass(board(), generations);
            std::swap(current_, spare_);
            steps -= generations;
        }
        return timer.seconds();
    }

    void read(Board& board) override {
        launch_reorder(*current_, *spare_, false);
        lab::download(board.row(0), spare_->get(), lab::Rows::flat(groups_ * sizeof(Group)));
    }

    std::optional<lab::Launch> launch() const override {
        return plan_.tiled ? tiles_shape(size_, tile_, tile_.generations) : strips_shape(size_, plan_.rows);
    }

    int steps_per_pass() const override { return plan_.tiled ? tile_.generations : strip_generations; }

  private:
    void launch_reorder(const DeviceBuffer<Group>& from, DeviceBuffer<Group>& to, bool interleave) const {
        constexpr int threads = 256;
        const int blocks = int(std::min<size_t>(lab::ceil_div(groups_, threads), 1 << 16));
        reorder<<<blocks, threads>>>(from.get(), to.get(), groups_, interleave);
        check_launches();
    }

    GroupBoard board() const { return {current_->get(), size_.x, size_.y, pitch_}; }

    void strips_passes(GroupBoard from, int passes) {
        launch_strips(from, spare_->get(), plan_.rows, passes, counts_.get());
        check_launches();
    }

    void tiles_pass(GroupBoard from, int generations) {
        launch_tiles(from, spare_->get(), tile_, generations);
        check_launches();
    }

    Plan plan_;
    Extent size_;
    TileShape tile_;
    int pitch_;
    size_t groups_;
    DeviceBuffer<Group> first_, second_;
    DeviceBuffer<int> counts_;
    DeviceBuffer<Group>* current_ = &first_;
    DeviceBuffer<Group>* spare_ = &second_;
};

Plan choose_plan(Extent size) {
    const bool tiled = 8 * Board::bytes(size) <= tiled_cells_per_sm * lab::device::multiprocessors();
    if (!tiled) {
        const int band_rows = best_band_rows(size);
        return {false, band_rows, 1, best_passes_in_a_launch(size, band_rows) * strip_generations};
    }
    const TileShape tile = best_tile_shape(size);
    return {true, tile.rows, tile.groups, tile.generations};
}

}  // namespace

std::unique_ptr<Simulation> make_tuned(const Board& board, std::optional<Plan> plan) {
    return std::make_unique<TunedLife>(board, plan ? *plan : choose_plan(board.size()));
}

}  // namespace life

// The `course` and `serial` engines: game-of-life.cu behind the interface that the driver uses.
#include "../game-of-life.h"
#include "common/base/clock.h"
#include "engines.h"

namespace life {
namespace {

size_t padded_cells(Extent size) { return (size.x + size_t(2)) * (size.y + size_t(2)); }

class SerialLife : public Simulation {
  public:
    explicit SerialLife(const Board& board)
        : size_(board.size()), life_(unpack(board)), previous_life_(padded_cells(size_)) {}

    double advance(int steps) override {
        const lab::Stopwatch watch;
        for (int step = 0; step < steps; step++)
            compute(life_.data(), previous_life_.data(), size_.x, size_.y);
        return watch.seconds();
    }

    void read(Board& board) override { pack(life_, board); }

  private:
    Extent size_;
    std::vector<int> life_, previous_life_;
};

class CourseLife : public Simulation {
  public:
    CourseLife(const Board& board, lab::Launch launch)
        : size_(board.size()),
          launch_(launch),
          life_(size_t(size_.x) * size_.y),
          previous_life_(padded_cells(size_)) {
        life_.upload(unpack(board).data());
        previous_life_.clear();
    }

    double advance(int steps) override {
        return run_generations(life_.get(), previous_life_.get(), size_.x, size_.y, steps,
                               dim3(launch_.grid.x, launch_.grid.y), dim3(launch_.block.x, launch_.block.y));
    }

    void read(Board& board) override {
        std::vector<int> cells(size_t(size_.x) * size_.y);
        life_.download(cells.data());
        pack(cells, board);
    }

    std::optional<lab::Launch> launch() const override { return launch_; }

  private:
    Extent size_;
    lab::Launch launch_;
    DeviceBuffer<int> life_, previous_life_;
};

}  // namespace

std::unique_ptr<Simulation> make_serial(const Board& board) { return std::make_unique<SerialLife>(board); }

std::unique_ptr<Simulation> make_course(const Board& board, std::optional<Extent> grid,
                                        std::optional<int> block) {
    return std::make_unique<CourseLife>(board,
                                        lab::square_launch(board.size(), block.value_or(blockDimSize), grid));
}

}  // namespace life

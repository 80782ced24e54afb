// The rungs of ladder/ behind the interface that the driver uses.
#include "common/device/cuda_helpers.h"
#include "engines.h"

namespace life {
namespace {

class RungLife : public Simulation {
  public:
    RungLife(const ladder::Rung& rung, const Board& board)
        : rung_(rung),
          pitch_(rung.packed ? int(Board::row_words(board.size())) : board.size().y),
          words_(size_t(board.size().x) * pitch_),
          first_(words_),
          second_(words_),
          boards_{first_.get(), second_.get(), board.size().x, board.size().y, pitch_} {
        first_.upload(rung.packed ? board.row(0) : reinterpret_cast<const unsigned*>(unpack(board).data()));
        second_.clear();  // a rung may skip the words at the end of a row that hold no cells
        launch_ = rung.run(boards_, 0).launch;  // with no generations, it launches nothing
    }

    double advance(int steps) override { return rung_.run(boards_, steps).seconds; }

    void read(Board& board) override {
        std::vector<int> cells(rung_.packed ? 0 : words_);
        void* const host = rung_.packed ? static_cast<void*>(board.row(0)) : cells.data();
        CUDA_CHECK(cudaMemcpy(host, boards_.now, words_ * sizeof(unsigned), cudaMemcpyDeviceToHost));
        if (!rung_.packed) pack(cells, board);
    }

    std::optional<lab::Launch> launch() const override { return launch_; }

  private:
    ladder::Rung rung_;
    int pitch_;
    size_t words_;
    DeviceBuffer<unsigned> first_, second_;
    ladder::Boards boards_;
    lab::Launch launch_{};
};

}  // namespace

std::unique_ptr<Simulation> make_rung(const ladder::Rung& rung, const Board& board) {
    return std::make_unique<RungLife>(rung, board);
}

}  // namespace life

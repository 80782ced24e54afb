#include "pipeline.h"

#include <array>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

namespace video {
namespace {

// A batch without frames ends the clip.
struct Batch {
    int slot;
    std::vector<double> times;
};

enum Stage { decoding, filtering, encoding, stages };

// One queue in front of each stage. The last stage passes its slots on to the first.
class Ring {
  public:
    Ring() {
        for (int slot = 0; slot < FrameFilter::slots; slot++) queues_[decoding].push_back({slot, {}});
    }

    // Gives each batch to `work`, until the last has passed or some stage has failed.
    void serve(Stage stage, const std::function<void(Batch&)>& work) noexcept {
        try {
            for (bool more = true; more;) {
                std::unique_lock<std::mutex> lock(mutex_);
                changed_.wait(lock, [&] { return failure_ || !queues_[stage].empty(); });
                if (failure_) return;
                Batch batch = std::move(queues_[stage].front());
                queues_[stage].pop_front();
                lock.unlock();
                work(batch);
                more = !batch.times.empty();
                lock.lock();
                queues_[(stage + 1) % stages].push_back(std::move(batch));
                changed_.notify_all();
            }
        } catch (...) {
            fail();
        }
    }

    // Call it while an exception is being handled.
    void fail() {
        const std::lock_guard<std::mutex> lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
        changed_.notify_all();
    }

    void rethrow() const {
        if (failure_) std::rethrow_exception(failure_);
    }

  private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::array<std::deque<Batch>, stages> queues_;
    std::exception_ptr failure_;
};

}  // namespace

Filtered run_pipeline(const Pipeline& pipeline, FrameFilter& filter) {
    const size_t capacity = frames_per_batch(pipeline.shape);
    bool ended = false;
    Filtered filtered;

    const auto decode = [&](Batch& batch) {
        batch.times.clear();
        if (!ended) batch.times = pipeline.read(filter.pixels(batch.slot), capacity);
        ended = batch.times.size() < capacity;
    };
    const auto apply = [&](Batch& batch) {
        for (size_t i = 0; i < batch.times.size(); i++) {
            if (filtered.frames++ == pipeline.csv_frame)
                filtered.csv_bytes = filter.csv_bytes(filter.pixels(batch.slot) + i * pipeline.shape.bytes());
        }
        if (!batch.times.empty()) filter.start(batch.slot, int(batch.times.size()));
    };
    const auto encode = [&](Batch& batch) {
        if (batch.times.empty()) return;
        filtered.kernel_seconds += filter.finish(batch.slot);
        pipeline.write(filter.pixels(batch.slot), batch.times);
    };

    Ring ring;
    {
        std::future<void> decoder, encoder;  // each waits for its thread when it goes away
        try {
            decoder = std::async(std::launch::async, [&] { ring.serve(decoding, decode); });
            encoder = std::async(std::launch::async, [&] { ring.serve(encoding, encode); });
        } catch (...) {
            ring.fail();
        }
        ring.serve(filtering, apply);
    }
    ring.rethrow();
    return filtered;
}

}  // namespace video

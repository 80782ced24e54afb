// The parts around the engines that need no clip.
#include "../program/pipeline.h"

#include <gtest/gtest.h>

#include <atomic>
#include <random>
#include <sstream>

#include "../program/clips/container.h"
#include "../program/effect.h"
#include "../program/frame_csv.h"

namespace video {
namespace {

constexpr FrameShape shape{5, 3};
const size_t middle = shape.pitch() + 6;

// Frame n is filled with n, and `identity` keeps that in its middle.
struct Counter {
    long long frames;
    std::atomic<long long> read{0}, written{0}, most_under_way{0};

    Pipeline pipeline(std::optional<long long> csv_frame = std::nullopt) {
        const auto give = [this](uint8_t* pixels, size_t most) {
            std::vector<double> times;
            while (times.size() < most && read != frames) {
                std::fill_n(pixels + times.size() * shape.bytes(), shape.bytes(), uint8_t(read));
                most_under_way = std::max<long long>(most_under_way, read - written);
                times.push_back(double(read++));
            }
            return times;
        };
        const auto take = [this](const uint8_t* pixels, const std::vector<double>& times) {
            for (size_t i = 0; i < times.size(); i++) {
                EXPECT_EQ(times[i], double(written));
                EXPECT_EQ(pixels[i * shape.bytes() + middle], uint8_t(written++));
            }
        };
        return {shape, give, take, csv_frame};
    }
};

TEST(Pipeline, EveryFramePassesOnceAndInOrder) {
    const Effect identity = load_effect("identity");
    const int batch = frames_per_batch(shape);
    for (const int frames : {0, 1, batch, batch + 1, FrameFilter::slots * batch, 203}) {
        for (const auto& engine : {make_serial(shape, identity), make_course(shape, identity, {}, {}),
                                   make_tuned(shape, identity)}) {
            Counter counter{frames};
            const Filtered filtered = run_pipeline(counter.pipeline(batch), *engine);
            EXPECT_EQ(filtered.frames, frames);
            EXPECT_EQ(counter.written, frames);
            EXPECT_LE(counter.most_under_way, FrameFilter::slots * batch);
            ASSERT_EQ(filtered.csv_bytes.empty(), frames <= batch);
            if (frames > batch) {
                EXPECT_EQ(filtered.csv_bytes[middle], batch);
            }
        }
    }
}

struct Broken : std::exception {};

struct BrokenFilter : FrameFilter {
    std::unique_ptr<FrameFilter> sound = make_serial(shape, load_effect("identity"));
    int batches_left = 5;

    uint8_t* pixels(int slot) override { return sound->pixels(slot); }
    void start(int slot, int frames) override {
        batches_left-- == 0 ? throw Broken() : sound->start(slot, frames);
    }
    double finish(int slot) override { return sound->finish(slot); }
    std::vector<uint8_t> csv_bytes(const uint8_t* frame) override { return sound->csv_bytes(frame); }
};

// The clip is endless, so these return only if the other stages stop.
TEST(Pipeline, AnErrorInAnyStageStopsThemAll) {
    BrokenFilter filter;
    Counter first{-1}, second{-1}, third{-1};
    EXPECT_THROW(run_pipeline(first.pipeline(), filter), Broken);

    Pipeline reading = second.pipeline();
    reading.read = [&, read = reading.read](uint8_t* pixels, size_t most) {
        return second.read < 50 ? read(pixels, most) : throw Broken();
    };
    EXPECT_THROW(run_pipeline(reading, *filter.sound), Broken);

    Pipeline writing = third.pipeline();
    writing.write = [](const uint8_t*, const std::vector<double>& times) {
        if (times[0] > 50) throw Broken();
    };
    EXPECT_THROW(run_pipeline(writing, *filter.sound), Broken);
}

// At 1080p the starter's batches have ceil(1500 / 24) = 63 frames.
TEST(StarterRule, PicksWhatTheStarterDumps) {
    const FrameShape full{1920, 1080};
    EXPECT_EQ(starter_frame(100, 550, full), 352);
    EXPECT_EQ(starter_frame(100, 101, full), 100);
    EXPECT_EQ(starter_frame(100, 199, full), 100);
    EXPECT_EQ(starter_frame(100, 200, full), 163);
    EXPECT_EQ(starter_frame(10, 550, full), std::nullopt);
    EXPECT_EQ(starter_frame(0, 550, full), std::nullopt);
    EXPECT_EQ(starter_frame(100, 0, full), std::nullopt);
    EXPECT_EQ(starter_frame(200, 150, {83'333, 1}), std::nullopt);
    EXPECT_EQ(starter_frame(1600, 3000, {83'334, 1}), 1600);
}

std::string box(const std::string& type, const std::string& contents) {
    return std::string(3, '\0') + char(8 + contents.size()) + type + contents;
}

Container container_of(const std::string& bytes) {
    std::istringstream stream(bytes);
    return read_container(stream);
}

TEST(Container, SeesEveryCutAndSurvivesDamage) {
    const std::string sound = box("trak", box("mdia", box("hdlr", std::string(8, '\0') + "soun")));
    const std::string head = box("ftyp", "isom") + box("moov", sound), mp4 = head + box("mdat", "0123456789");
    EXPECT_EQ(container_of(mp4).has_sound, true);
    EXPECT_FALSE(container_of(mp4).is_cut_short);
    for (size_t size = head.size() + 8; size < mp4.size(); size++) {
        EXPECT_TRUE(container_of(mp4.substr(0, size)).is_cut_short);
    }
    EXPECT_EQ(container_of("").has_sound, std::nullopt);

    // Whatever follows a format's signature, the walk ends, and the format is known.
    std::mt19937 random(1);
    for (const std::string& signature : {mp4.substr(0, 8), std::string("\x1a\x45\xdf\xa3"),
                                         std::string("RIFF\x7f\x01\x01\x01"
                                                     "AVI ")}) {
        for (int round = 0; round < 300; round++) {
            std::string bytes = signature + mp4.substr(8);
            for (int i = 0; i < 6; i++)
                bytes[signature.size() + random() % (mp4.size() - 8)] =
                    char(random() % 3 == 0 ? 1 : random());
            EXPECT_TRUE(container_of(bytes).has_sound.has_value());
        }
    }
}

}  // namespace
}  // namespace video

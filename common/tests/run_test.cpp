// What surrounds an engine: device faults, memory limits, the stepping loop, the progress line, --stats.
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "common/base/errors.h"
#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/base/random.h"
#include "common/device/faults.h"
#include "common/run/progress.h"
#include "common/run/recording.h"
#include "common/run/stats.h"

namespace lab {
namespace {

namespace fs = std::filesystem;

bool holds(const std::string& message, const std::string& part) {
    return message.find(part) != std::string::npos;
}

TEST(Faults, AnAbsentGpuIsToldFromOneThatFails) {
    struct Case {
        device::StartFailure failure;  // the codes are those of CUDA's documentation
        bool present;
        const char* saying;
    };
    const Case cases[] = {
        {{35, 0, 13000, false, nullptr}, false, "no NVIDIA driver"},
        {{35, 12020, 13000, true, nullptr}, true, "rebuild with CUDA 12.2 or older"},
        {{100, 13000, 13000, true, nullptr}, false, "finds no GPU"},
        {{100, 13000, 13000, true, "MIG-5c89852c-d268"}, false, "CUDA_VISIBLE_DEVICES='MIG-5c89852c-d268'"},
        {{34, 0, 13000, false, nullptr}, false, "no NVIDIA driver"},
        {{34, 0, 13000, true, nullptr}, true, "LD_LIBRARY_PATH"},
        {{803, 13000, 13000, true, nullptr}, true, "restart"},
        {{999, 13000, 13000, true, nullptr}, true, "nvidia-smi"},
    };
    for (const Case& one : cases) {
        const device::Diagnosis diagnosis = device::diagnose(one.failure);
        EXPECT_EQ(diagnosis.gpu_is_present, one.present) << diagnosis.explanation;
        EXPECT_PRED2(holds, diagnosis.explanation, one.saying);
    }
}

TEST(Faults, NameTheirCure) {
    EXPECT_PRED2(holds, device::cure_for_code(209), "make ARCH=");
    EXPECT_PRED2(holds, device::cure_for_code(222), "older CUDA");
    EXPECT_PRED2(holds, device::cure_for_code(2), "smaller size");
    EXPECT_PRED2(holds, device::cure_for_code(46), "--gres");
    EXPECT_PRED2(holds, device::cure_for_code(702), "larger grid");
    EXPECT_PRED2(holds, device::cure_for_code(802), "daemon");
    EXPECT_PRED2(holds, device::cure_for_code(804), "`compat`");
}

class Memory : public testing::Test {
  protected:
    void SetUp() override {
        root = testing::TempDir() + "memory-XXXXXX";
        ASSERT_NE(mkdtemp(root.data()), nullptr);
        for (const char* name : {"SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU"}) unsetenv(name);
        write("/proc/meminfo", "MemTotal:  9000000 kB\nMemAvailable:    8000000 kB\n");
    }
    void TearDown() override { fs::remove_all(root); }

    void write(const std::string& path, const std::string& content) {
        fs::create_directories(fs::path(root + path).parent_path());
        std::ofstream(root + path) << content;
    }

    std::string root;
};

TEST_F(Memory, WithoutLimitsIsWhatTheMachineHasFree) {
    EXPECT_EQ(host_memory_room(root).bytes, 8'192'000'000);
    EXPECT_EQ(format_bytes(8'192'000'000), "8.2 GB");
}

TEST_F(Memory, AJobsLimitHoldsForItsSteps) {
    write("/proc/self/cgroup", "0::/slurm/job_7/step_0\n");
    write("/sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
    write("/sys/fs/cgroup/slurm/job_7/memory.max", "4000\n");
    write("/sys/fs/cgroup/slurm/job_7/memory.stat", "anon 1000\nfile 2900\nanon_thp 5\n");
    EXPECT_EQ(host_memory_room(root).bytes, 3000);
    EXPECT_PRED2(holds, host_memory_room(root).bound_by, "--mem");
}

TEST_F(Memory, FirstVersionOfControlGroups) {
    write("/proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7\n");
    write("/sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "5000\n");
    write("/sys/fs/cgroup/memory/slurm/job_7/memory.stat", "rss 1\ntotal_rss 500\n");
    EXPECT_EQ(host_memory_room(root).bytes, 4500);
}

TEST(Parallel, ReportsTheEarliestFailure) {
    try {
        parallel_for(1000, [](size_t index) {
            if (index >= 300) throw RunError(text(index));
        });
        FAIL();
    } catch (const RunError& error) {
        EXPECT_STREQ(error.what(), "300");
    }
}

TEST(Random, IsThePublishedSplitMix) { EXPECT_EQ(split_mix(0), 0xe220a8397b1dcdafu); }

TEST(Simulate, StopsAtEachSnapshotAndAddsUpTheTime) {
    struct Counter : Stepper {
        double advance(int steps) override {
            done += steps;
            return 0.5 * steps;
        }
        int done = 0;
    } counter;
    std::vector<int> seen;
    const double seconds = simulate(counter, {11, 4, 1e9, "steps"}, [&](int step) {
        EXPECT_EQ(step, counter.done);
        seen.push_back(step);
    });
    EXPECT_EQ(seen, (std::vector<int>{0, 4, 8}));
    EXPECT_EQ(seconds, 5.5);
    EXPECT_EQ(snapshot_path("run.1/out.csv", 40, 1000), "run.1/out.0040.csv");
    EXPECT_EQ(snapshot_path("run.1/out", 0, 9), "run.1/out.0");
}

TEST(Progress, ShowsRateAndTimeLeft) {
    EXPECT_EQ(progress_line("frames", 250, 8375, 2), "250 of 8375 frames, 125 frames/s, 1:05 left");
    EXPECT_EQ(progress_line("frames", 5, 0, 2), "5 frames, 2.5 frames/s");
}

TEST(Stats, KeepFullPrecision) {
    EXPECT_EQ(
        stats_json("p", "course", "a \"card\"", {{{"n", 3}}, Launch{{1, 2}, {3, 4}}, {{"compute", 0.1}}}),
        R"({"program": "p", "engine": "course", "device": "a \"card\"", "size": {"n": 3}, "grid": [1, 2], )"
        R"("block": [3, 4], "seconds": {"compute": 0.10000000000000001}})"
        "\n");
}

}  // namespace
}  // namespace lab

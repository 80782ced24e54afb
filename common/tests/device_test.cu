// Staged copies, and the timer that leaves out the host's delays.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "common/base/host_array.h"
#include "common/base/random.h"
#include "common/device/staged_copy.h"
#include "common/device/streams_timer.h"

namespace lab {
namespace {

constexpr size_t megabyte = 1 << 20;

TEST(StagedCopier, MovesEveryRowAndLeavesTheGaps) {
    const StagedCopier copier;
    const Rows shapes[] = {Rows::flat(1),
                           Rows::flat(5 * megabyte + 3),
                           {1001, 4999, 1024},
                           {7, 3, 7},
                           {2 * megabyte + 5, 2, 2 * megabyte + 256}};
    for (const Rows rows : shapes) {
        std::vector<char> host(rows.host_bytes()), expected(rows.count * rows.device_pitch),
            found(expected.size());
        for (size_t i = 0; i < host.size(); i++) host[i] = char(split_mix(i));
        for (size_t row = 0; row < rows.count; row++)
            std::copy_n(&host[row * rows.bytes], rows.bytes, &expected[row * rows.device_pitch]);

        DeviceBuffer<char> device(expected.size());
        device.clear();
        CUDA_CHECK(cudaDeviceSynchronize());
        copier.upload(device.get(), host.data(), rows);
        device.download(found.data());
        EXPECT_TRUE(found == expected) << rows.bytes;

        std::vector<char> back(host.size());
        copier.download(back.data(), device.get(), rows);
        EXPECT_TRUE(back == host) << rows.bytes;
    }
}

__global__ void count(int* counter) { ++*counter; }

TEST(StreamsTimer, WaitsForEveryStream) {
    const Stream first, second, third;
    const std::vector<cudaStream_t> streams{first.get(), second.get(), third.get()};
    DeviceBuffer<int> counters(streams.size());
    counters.clear();
    load_kernel(count);
    CUDA_CHECK(cudaDeviceSynchronize());

    StreamsTimer timer(streams);
    for (int i = 0; i < 3; i++) {
        for (int launch = 0; launch < 1 + 50 * i; launch++)
            count<<<1, 1, 0, streams[i]>>>(counters.get() + i);
    }
    EXPECT_GT(timer.seconds(), 0);
    std::vector<int> found(streams.size());
    counters.download(found.data());
    EXPECT_EQ(found, (std::vector<int>{1, 51, 101}));
}

TEST(HostArray, StartsAsZerosAndIsCopiedWhole) {
    for (const size_t size : {size_t(1), 5 * megabyte + 1}) {
        HostArray<char> values(size);
        EXPECT_EQ(size_t(std::count(values.begin(), values.end(), 0)), size);
        values.data()[size - 1] = 7;
        const HostArray<char> copy = values;
        values.data()[size - 1] = 8;
        EXPECT_EQ(copy.data()[size - 1], 7);
        EXPECT_FALSE(copy == values);
    }
}

}  // namespace
}  // namespace lab

// The main of every unit-test program. A GPU build that finds no GPU counts its tests as skipped.
#include <gtest/gtest.h>

#include <cstdio>

#include "common/device/device.h"

int main(int argc, char** argv) {
    testing::InitGoogleTest(&argc, argv);
    const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
    if (!lab::device::is_host_build() && lab::device::why_absent()) {
        std::printf("0 passed, 0 failed, %d skipped\n", tests.total_test_count());
        return 0;
    }
    const int status = RUN_ALL_TESTS();
    if (tests.test_to_run_count() == 0) {
        std::printf("no test matches the filter\n0 passed, 1 failed\n");
        return 1;
    }
    std::printf("%d passed, %d failed, %d skipped\n", tests.successful_test_count(),
                tests.failed_test_count(), tests.skipped_test_count());
    return status;
}

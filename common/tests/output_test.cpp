// The output writer: nothing is lost, and numbers come out as printf writes them.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cfloat>
#include <cmath>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "common/base/errors.h"
#include "common/files/number_format.h"
#include "common/files/table_writer.h"

namespace lab {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

std::string content(const std::string& path) { return text(std::ifstream(path).rdbuf()); }

void save(const std::string& path, const std::string& bytes) {
    OutputFile file(path);
    file.write(bytes);
    file.commit();
}

void expect_error(const std::function<void()>& action, const std::string& part) {
    try {
        action();
        ADD_FAILURE() << "no error about: " << part;
    } catch (const RunError& error) {
        EXPECT_NE(std::string(error.what()).find(part), std::string::npos) << error.what();
    }
}

// Each test starts in a directory of its own, where "out.csv" holds "old".
class Output : public testing::Test {
  protected:
    void SetUp() override {
        directory_ = fs::temp_directory_path() / "output test XXXXXX";
        ASSERT_NE(mkdtemp(directory_.data()), nullptr);
        fs::current_path(directory_);
        std::ofstream("out.csv") << "old";
    }

    void TearDown() override {
        fs::current_path(start_);
        fs::remove_all(directory_);
    }

    static Names names() {
        Names found;
        for (const auto& entry : fs::directory_iterator(".")) found.insert(entry.path().filename());
        return found;
    }

    static void expect_untouched() {
        EXPECT_EQ(content("out.csv"), "old");
        EXPECT_EQ(names(), Names{"out.csv"});
    }

    // Every value must come out as `format` prints it.
    template <class T>
    static void expect_as_printf(std::vector<T> values, size_t columns, const char* format) {
        values.resize((values.size() / columns + 1) * columns);
        OutputFile file("out.csv");
        write_matrix(file, values.data(), {values.size() / columns, columns});
        file.commit();
        const std::string written = content("out.csv");
        size_t offset = 0;
        for (size_t i = 0; i < values.size(); ++i) {
            char expected[400];
            size_t length = std::snprintf(expected, sizeof expected, format, double(values[i]));
            expected[length++] = (i + 1) % columns == 0 ? '\n' : ',';
            ASSERT_EQ(written.substr(offset, length), std::string(expected, length));
            offset += length;
        }
        EXPECT_EQ(offset, written.size());
    }

    const std::string large = std::string(200'000, 'x');  // more than is ever held back in memory

  private:
    const fs::path start_ = fs::current_path();
    std::string directory_;
};

// GoogleTest runs suites of this name first, before there are threads that a fork would lose.
using OutputDeathTest = Output;

TEST_F(Output, AppearsOnlyOnCommit) {
    {
        OutputFile abandoned("out.csv"), never_made("new.csv");
        expect_untouched();
        abandoned.write(large);
        never_made.write(large);
    }
    expect_untouched();

    OutputFile file("out.csv");
    for (const std::string& part : {std::string("a"), large, std::string("b")}) file.write(part);
    file.prepare();
    EXPECT_EQ(content("out.csv"), "old");
    file.commit();
    EXPECT_TRUE(content("out.csv") == "a" + large + "b");
    save("empty.csv", "");
    EXPECT_EQ(names(), (Names{"empty.csv", "out.csv"}));
}

TEST_F(Output, KeepsPermissionsAndHonoursTheUmask) {
    const mode_t before = umask(027);
    fs::permissions("out.csv", fs::perms(0604));
    save("out.csv", "new");
    save("new.csv", "new");
    umask(before);
    EXPECT_EQ(fs::status("out.csv").permissions(), fs::perms(0604));
    EXPECT_EQ(fs::status("new.csv").permissions(), fs::perms(0640));
}

TEST_F(Output, WritesThroughLinks) {
    fs::create_directory("links");
    fs::create_symlink("../out.csv", "links/near");
    fs::create_symlink("links/near", "far");
    fs::create_symlink("future.csv", "dangling");
    save("far", "new");
    save("dangling", "born");
    EXPECT_TRUE(fs::is_symlink("far") && fs::is_symlink("links/near") && fs::is_symlink("dangling"));
    EXPECT_EQ(content("out.csv"), "new");
    EXPECT_EQ(content("future.csv"), "born");
}

TEST_F(Output, WritesThroughStandardOutput) {
    for (const char* path : {"-", "/dev/stdout", "/dev/fd/1"}) {
        testing::internal::CaptureStdout();  // a regular file, as under sbatch
        std::printf("before ");
        save(path, "data");
        std::printf(" after");
        EXPECT_EQ(testing::internal::GetCapturedStdout(), "before data after") << path;
        EXPECT_TRUE(OutputFile(path).is_stdout());
    }
    EXPECT_FALSE(OutputFile("/dev/null").is_stdout());
    expect_untouched();
}

TEST_F(Output, WritesThroughPipes) {
    ASSERT_EQ(mkfifo("pipe", 0600), 0);
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    save("pipe", "text ");
    OutputFile file("pipe");
    const std::string scratch = file.scratch_path();
    std::ofstream(scratch) << "video";
    file.commit();

    char received[16] = {};
    EXPECT_EQ(read(reader, received, sizeof received), 10);
    close(reader);
    EXPECT_STREQ(received, "text video");
    EXPECT_TRUE(fs::is_fifo("pipe"));
    EXPECT_FALSE(fs::exists(scratch));
}

TEST_F(Output, LendsAScratchFile) {
    std::ofstream(OutputFile("out.csv").scratch_path()) << "abandoned";
    expect_untouched();

    OutputFile file("take: %03d.mp4");
    const fs::path scratch = file.scratch_path();
    EXPECT_EQ(scratch.extension(), ".mp4");
    EXPECT_EQ(scratch.filename().string().find_first_of("%:"), std::string::npos);
    std::ofstream(scratch) << "video";
    file.commit();
    EXPECT_EQ(content("take: %03d.mp4"), "video");
    EXPECT_EQ(names(), (Names{"out.csv", "take: %03d.mp4"}));
}

TEST_F(Output, FailsAtOnceWhereItCannotWrite) {
    expect_error([] { OutputFile("missing/a.csv"); },
                 "cannot write missing/a.csv: its directory does not exist");
    expect_error([] { OutputFile("missing/"); }, "does not exist");
    expect_error([] { OutputFile("."); }, "Is a directory");
    expect_error([] { OutputFile("out.csv/a"); }, "Not a directory");
    expect_error([] { OutputFile(std::string(300, 'n')); }, "too long");
    expect_error([] { OutputFile(""); }, "empty");
    expect_untouched();
    fs::create_symlink("loop", "loop");
    expect_error([] { OutputFile("loop"); }, "symbolic links");
}

TEST_F(OutputDeathTest, RespectsReadOnlyFiles) {
    const auto try_as_plain_user = [](const char* path) {
        constexpr uid_t nobody = 65534;
        if (geteuid() == 0 && setuid(nobody) != 0) _exit(2);  // root may write anything
        try {
            const OutputFile file(path);
        } catch (const RunError& error) {
            note(error.what());
        }
        _exit(0);
    };
    fs::permissions("out.csv", fs::perms(0666));
    fs::permissions(".", fs::perms(0555));
    EXPECT_EXIT(try_as_plain_user("out.csv"), testing::ExitedWithCode(0), "its directory is read-only");
    EXPECT_EXIT(try_as_plain_user("new.csv"), testing::ExitedWithCode(0), "Permission denied");
    fs::permissions(".", fs::perms(0777));
    fs::permissions("out.csv", fs::perms(0444));
    EXPECT_EXIT(try_as_plain_user("out.csv"), testing::ExitedWithCode(0), "Permission denied");
}

TEST_F(Output, RefusesToReplaceAnInput) {
    fs::create_symlink("out.csv", "soft");
    fs::create_hard_link("out.csv", "hard");
    for (const char* alias : {"out.csv", "./out.csv", "soft", "hard"}) {
        expect_error([&] { OutputFile(alias, {"random:1", "out.csv"}); }, "it is the input file");
        expect_error([&] { OutputFile("out.csv", {alias}); }, "it is the input file");
    }
    EXPECT_NO_THROW(OutputFile("/dev/null", {"/dev/null"}));
}

TEST_F(Output, RefusesTwoOutputsInOneFile) {
    fs::create_symlink("new.csv", "link");
    expect_error([] { require_distinct_outputs({"out.csv", "a", "./out.csv"}); }, "same file");
    expect_error([] { require_distinct_outputs({"new.csv", "link"}); }, "same file");
    expect_error([] { require_distinct_outputs({"-", "/dev/stdout"}); }, "same file");
    EXPECT_NO_THROW(
        require_distinct_outputs({"", "", "/dev/null", "/dev/null", "-", "/dev/stderr", "a", "b"}));
}

TEST_F(Output, SurvivesAFullDisk) {
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit tight{100'000, before.rlim_max};
    setrlimit(RLIMIT_FSIZE, &tight);
    expect_error([&] { save("out.csv", large); }, "cannot write out.csv: File too large");
    setrlimit(RLIMIT_FSIZE, &before);
    expect_untouched();
    expect_error([] { save("/dev/full", "x"); }, "No space left");
    OutputFile small("/dev/full");
    small.write("x");
    expect_error([&] { small.prepare(); }, "No space left");
}

TEST_F(OutputDeathTest, SignalsLeaveNothingBehind) {
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGUSR1}) {
        const auto interrupted_run = [&] {
            std::signal(number, SIG_DFL);  // a background job starts with SIGINT ignored
            OutputFile table("out.csv"), video("new.mp4");
            table.write(large);
            video.scratch_path();
            if (names().size() == 3) raise(number);
        };
        EXPECT_EXIT(interrupted_run(), testing::KilledBySignal(number), "");
        expect_untouched();
    }
}

TEST_F(OutputDeathTest, NohupStillWorks) {
    const auto run = [&] {
        std::signal(SIGHUP, SIG_IGN);
        OutputFile table("out.csv");
        table.write(large);
        raise(SIGHUP);
        table.commit();
        _exit(0);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
    EXPECT_TRUE(content("out.csv") == large);
}

TEST_F(Output, WritesRowsInOrder) {
    std::string expected;
    for (int row = 0; row < 1000; ++row) expected += std::to_string(row - 500) + '\n';
    for (const size_t hint : {0, 40'000, 1'000'000}) {
        OutputFile file("out.csv");
        write_rows(file, 1000, hint, [](size_t row, std::string& line) {
            append_integer(line, int(row) - 500);
            line += '\n';
        });
        file.commit();
        EXPECT_EQ(content("out.csv"), expected);
    }
}

TEST_F(Output, ARowThatFailsStopsThoseThatWaitBehindIt) {
    OutputFile file("out.csv");
    const auto append_row = [](size_t row, std::string& line) {
        if (row == 3) {
            usleep(20'000);  // the other threads fill the ring meanwhile
            throw RunError("row 3");
        }
        line += 'x';
    };
    expect_error([&] { write_rows(file, 1000, 1'000'000, append_row); }, "row 3");
}

TEST(NumberFormat, WholeNumbersMatchToString) {
    for (uint64_t power = 1; power <= UINT64_MAX / 10; power *= 10) {
        for (const uint64_t value : {power - 1, power, power + 7, 10 * power}) {
            char digits[longest_number];
            EXPECT_EQ(std::string(digits, format_whole_number(digits, value)), std::to_string(value));
        }
    }
}

TEST_F(Output, DoublesMatchPrintf) {
    std::vector<double> values = {0.0,      -0.0,     -1e-9,        0.0625,    0.1875,
                                  999.9995, 0x1p52,   0x1p52 - 0.5, DBL_MAX,   -DBL_MAX,
                                  DBL_MIN,  4.9e-324, HUGE_VAL,     -HUGE_VAL, NAN};
    std::mt19937_64 random(2);
    for (int i = 0; i < 20'000; ++i) {
        const double near_tie = (double(random() % 2'000'000) + 0.5) / 1000;
        values.insert(values.end(), {near_tie, std::nextafter(near_tie, 0), double(random() % 99999) / -16,
                                     std::ldexp(double(random()), int(random() % 100) - 90)});
    }
    expect_as_printf(values, 7, "%.3f");
}

TEST_F(Output, FloatsMatchPrintf) {
    std::vector<float> values = {0.0F, -0.0F, FLT_MAX, FLT_MIN, 1e-45F, HUGE_VALF, -HUGE_VALF, NAN};
    for (int exponent = -44; exponent <= 38; ++exponent) {
        const auto power = float(std::pow(10.0, exponent));
        values.insert(values.end(), {std::nextafter(power, 0.0F), power, std::nextafter(power, FLT_MAX)});
    }
    std::mt19937 random(3);
    for (int i = 0; i < 30'000; ++i) {
        const uint32_t bits = random();
        float any = 0;
        std::memcpy(&any, &bits, sizeof any);
        values.insert(values.end(), {any, std::ldexp(float(random() % 9999999), -int(random() % 16))});
    }
    expect_as_printf(values, 1001, "%.9g");
}

TEST_F(Output, FloatMatricesComeBackTheSame) {
    for (int seed = 0; seed < 20; ++seed) {
        std::mt19937 random(seed);
        const size_t side = random() % 60 + 1;
        std::vector<float> values(side * side);
        for (float& value : values) value = std::ldexp(float(int32_t(random())), int(random() % 260) - 170);
        OutputFile output("out.csv");
        write_matrix(output, values.data(), {side, side});
        output.commit();
        InputFile input("out.csv");
        EXPECT_EQ(read_square_matrix<float>(input, 60).values, values) << "seed " << seed;
    }
}

}  // namespace
}  // namespace lab

// Each engine beside cuBLAS: first the times, then the errors against a product in double.
#include "common/bench/bench.h"

#include <algorithm>
#include <cstdio>
#include <iomanip>

#include "../tests/inputs.h"
#include "../tuned/tensor/kernels.h"
#include "../tuned/tuned.h"
#include "common/base/errors.h"
#include "peer.h"

namespace matmul {
namespace {

namespace bench = lab::bench;

// The most is needed for the three matrices of the product in double.
int fitting(int n) {
    return bench::halved_to_fit(n, [](int side) { return 2 * DeviceOperands::bytes(side); });
}

// Short products are queued in a row, so that the time is the card's and not that of the host's calls.
double seconds_per_call(int n, const std::function<void()>& queue) {
    const int calls = n < 2048 ? 20 : 1;
    return bench::median_seconds([&] {
        GpuTimer timer;
        for (int call = 0; call < calls; call++) queue();
        return timer.seconds() / calls;
    });
}

// cuBLAS's product in float, on the engines' padded matrices or on dense ones, whichever is faster.
double time_cublas(const Cublas& cublas, const Pair& pair, const Operands& padded) {
    const size_t count = pair.a.size();
    DeviceBuffer<float> a(count), b(count), c(count);
    a.upload(pair.a.data());
    b.upload(pair.b.data());
    const Operands dense{a.get(), b.get(), c.get(), pair.n, pair.n};
    return std::min(seconds_per_call(pair.n, [&] { cublas.multiply(dense); }),
                    seconds_per_call(pair.n, [&] { cublas.multiply(padded); }));
}

// Returns cuBLAS's time.
double time_engines(const Cublas& cublas, int n) {
    const Pair pair = random_pair(n, -1);
    const std::vector<double> exact = cublas.product_in_double(pair.problem());
    std::vector<float> course(exact.size()), product(exact.size());
    const double course_seconds = bench::median_seconds(
        [&] { return multiply_course(pair.problem(), 32, course.data()).kernel_seconds; });
    bench::require_correct(worst_row_error(exact, course, n) < 1e-5, "course");

    const double fmas = double(n) * n * n, limit = fmas / bench::float_fmas_per_second();
    const auto print = [&](const std::string& engine, double seconds, double limit_seconds) {
        bench::print(
            {lab::text("matmul ", n), engine, seconds, 2 * fmas, "FLOP/s", course_seconds, limit_seconds});
    };
    print("course, tile 32", course_seconds, limit);

    DeviceOperands operands(n);
    operands.upload(pair.problem());
    const auto run_once = [&](const std::function<void()>& queue) -> const std::vector<float>& {
        const Operands on_device = operands.get();
        CUDA_CHECK(cudaMemset(on_device.c, 0xff, sizeof(float) * on_device.pitch * on_device.pitch));
        queue();
        operands.download(product.data());
        return product;
    };

    const auto with_cublas = [&] { cublas.multiply(operands.get()); };
    bench::require_correct(worst_row_error(exact, run_once(with_cublas), n) < 1e-5, "cuBLAS");
    const double cublas_seconds = time_cublas(cublas, pair, operands.get());
    print("cuBLAS FP32", cublas_seconds, limit);

    const tuned::Product tuned(tuned::plan_for(n));
    const auto with_tuned = [&] { tuned.multiply(operands.get()); };
    bench::require_correct(run_once(with_tuned) == course, "tuned");
    print("tuned", seconds_per_call(n, with_tuned), limit);
    if (!tensor::has_mma()) return cublas_seconds;

    tensor::Workspace workspace(n);
    const auto with_tensor = [&] { tensor::multiply(operands.get(), workspace); };
    bench::require_correct(worst_row_error(exact, run_once(with_tensor), n) < 1e-6, "tensor");
    print("tensor, with the split", seconds_per_call(n, with_tensor), 0);
    return cublas_seconds;
}

// Returns a line that compares the program's own times with cuBLAS's.
std::string time_commands(int n, double cublas_seconds) {
    const auto ratio = [&](const char* engine) {
        const std::string command = lab::text("tiled-matmul ", n, " --no-verify --engine ", engine);
        const double seconds = bench::print_command(command, 2.0 * n * n * n, "FLOP/s").kernels;
        return lab::text(std::fixed, std::setprecision(2), cublas_seconds / seconds, "x");
    };
    const std::string tuned = ratio("tuned");
    return lab::text("| ", n, " | ", tuned, " | ", tensor::has_mma() ? ratio("tensor") : "needs sm_80",
                     " |\n");
}

void compare_errors(const Cublas& cublas, int n, const Kind& kind) {
    const Pair pair = kind.make(n);
    const std::vector<double> exact = cublas.product_in_double(pair.problem());
    std::vector<float> product(exact.size());

    DeviceOperands operands(n);
    operands.upload(pair.problem());
    cublas.multiply(operands.get());
    operands.download(product.data());
    const double of_cublas = worst_row_error(exact, product, n);

    const TensorRun run = multiply_tensor(pair.problem(), product.data());
    const double of_tensor = worst_row_error(exact, product, n);
    std::printf("| %d | %s | %.2e | %.2e | %.2f |\n", n, kind.name, of_cublas, of_tensor,
                of_tensor / of_cublas);
    std::fflush(stdout);
    bench::require_correct(run.why_tuned.empty() && of_tensor <= 1.5 * of_cublas, "tensor");
}

void run_all() {
    const Cublas cublas;
    std::string speeds =
        "\n| matmul N | --engine tuned, vs cuBLAS FP32 | --engine tensor, vs cuBLAS FP32 |\n|--:|--:|--:|\n";
    for (const int n : {1024, 4096, 4097, 8192})
        speeds += time_commands(fitting(n), time_engines(cublas, fitting(n)));
    std::fputs(speeds.c_str(), stdout);
    if (!tensor::has_mma()) return;

    std::printf(
        "\n| matmul N | input | worst row's error: cuBLAS FP32 | tensor | ratio |\n|--:|---|--:|--:|--:|\n");
    for (const int n : {1024, 4096}) {
        for (const Kind& kind : kinds) compare_errors(cublas, fitting(n), kind);
    }
}

}  // namespace
}  // namespace matmul

int main(int argc, char** argv) { return lab::bench::run(argc, argv, matmul::run_all); }

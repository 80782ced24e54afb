// Reads the video, convolves each frame on the GPU, and writes the video and, if asked, one frame as a CSV.
#include <cuda_runtime.h>

#include <cmath>
#include <cstdio>
#include <fstream>
#include <opencv2/videoio.hpp>

#include "../program/named_effects.h"

// From video-effect.cu.
extern const int blockDimSize;
float convolveFrames(std::vector<float*> const&, std::vector<float*>&, int, int, float const*, int, int,
                     cudaStream_t*, int, int, int);

static void check(cudaError_t error) {
    if (error != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

static bool is_number(const std::string& word) { return word.find_first_not_of("0123456789") == word.npos; }

static int whole_number(const std::string& word) {
    if (!word.empty() && word.size() <= 9 && is_number(word)) return std::stoi(word);
    throw std::invalid_argument("bad number: " + word);
}

static std::vector<float> find_weights(const std::string& name) {
    std::vector<float> weights = named_effects()[name];
    std::ifstream file(weights.empty() ? name : "");
    for (float weight = 0; file >> weight; file.ignore()) weights.push_back(weight);
    const size_t side = std::lround(std::sqrt(weights.size()));
    if (side * side != weights.size() || side % 2 == 0) throw std::invalid_argument("bad kernel: " + name);
    return weights;
}

// The assignment's CSV neither rounds nor clamps: it truncates, and wraps modulo 256.
static void write_csv(const std::string& path, const cv::Mat& frame) {
    std::ofstream file(path);
    const size_t row = size_t(3) * frame.cols;
    for (size_t i = 0; i < row * frame.rows; i++)
        file << (int(frame.ptr<float>()[i] * 255.0f) & 255) << ((i + 1) % row == 0 ? '\n' : ',');
    if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

int main(int argc, char** argv) try {
    std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() == 2 || words.size() == 4) {
        const size_t dot = words[0].find_last_of("./");
        const bool has_extension = dot != std::string::npos && words[0][dot] == '.';
        words.insert(words.begin() + 1, (has_extension ? words[0].substr(0, dot) : words[0]) + "_out.mp4");
    }
    const size_t count = words.size();
    if (count != 3 && count != 5 && count != 7)
        throw std::invalid_argument("expected 2 to 5, or 7 arguments");
    const bool has_grid = count >= 5 && is_number(words[4]);
    const int wanted = count == (has_grid ? 5 : 3) ? -1 : whole_number(words[count - 2]);
    const std::vector<float> weights = find_weights(words[2]);
    const int side = int(std::lround(std::sqrt(weights.size())));

    cv::VideoCapture capture(words[0]);
    cv::Mat bytes, floats;
    if (!capture.read(bytes)) throw std::runtime_error("cannot read a video from " + words[0]);
    const int width = bytes.cols, height = bytes.rows;
    const int gridX = has_grid ? whole_number(words[3]) : (width - 1) / blockDimSize + 1;
    const int gridY = has_grid ? whole_number(words[4]) : (height - 1) / blockDimSize + 1;
    const int mp4v = cv::VideoWriter::fourcc('m', 'p', '4', 'v');
    cv::VideoWriter writer(words[1], mp4v, capture.get(cv::CAP_PROP_FPS), bytes.size());
    if (!writer.isOpened()) throw std::runtime_error("cannot write " + words[1]);

    const size_t kernel_size = weights.size() * sizeof(float), frame_size = 3 * bytes.total() * sizeof(float);
    float* kernel = nullptr;
    std::vector<float*> in(1), out(1);
    check(cudaMalloc(&kernel, kernel_size));
    for (float** frame : {&in[0], &out[0]}) check(cudaMalloc(frame, frame_size));
    check(cudaMemcpy(kernel, weights.data(), kernel_size, cudaMemcpyHostToDevice));
    cudaStream_t stream = nullptr;
    double total = 0;
    int frames = 0;
    do {
        bytes.convertTo(floats, CV_32F, 1 / 255.0f);
        check(cudaMemcpy(in[0], floats.data, frame_size, cudaMemcpyHostToDevice));
        total += convolveFrames(in, out, width, height, kernel, side, side, &stream, 1, gridX, gridY);
        check(cudaMemcpy(floats.data, out[0], frame_size, cudaMemcpyDeviceToHost));
        if (frames++ == wanted) write_csv(words.back(), floats);
        floats.convertTo(bytes, CV_8U, 255);
        writer.write(bytes);
    } while (capture.read(bytes));
    for (float* buffer : {kernel, in[0], out[0]}) check(cudaFree(buffer));

    std::printf("Total time: %.3f s\nFrames processed per second: %.3f frames/s\n", total, frames / total);
    if (wanted >= frames) throw std::runtime_error("there are only " + std::to_string(frames) + " frames");
} catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "%s\nusage: %s INPUT OUTPUT KERNEL gridSizeX gridSizeY [FRAME FRAME_CSV]\n",
                 error.what(), argv[0]);
    return 2;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}

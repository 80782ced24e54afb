// Reads the plate, runs the timesteps on the GPU and writes the temperatures.
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <vector>

#include "../2d-stencil.h"

static int whole_number(const char* word, int least) {
    char* end = nullptr;
    const long number = std::strtol(word, &end, 10);
    if (end == word || *end != '\0' || number < least || number > INT_MAX) {
        throw std::invalid_argument(std::string("not a valid count or size: ") + word);
    }
    return int(number);
}

static std::vector<double> read_plate(const std::string& path, int X_limit, int Y_limit) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot read " + path);
    std::vector<double> matrix;
    bool surplus = false;
    std::string line;
    for (int y = 0; y < Y_limit; y++) {
        std::getline(file >> std::ws, line);
        std::istringstream row(file ? line + ',' : "");
        for (int x = 0; x < X_limit; x++) {
            double value = 0;
            char comma = 0;
            if (!(row >> value >> comma) || comma != ',') {
                throw std::runtime_error(path + " does not hold Y_limit rows of X_limit numbers");
            }
            matrix.push_back(value);
        }
        surplus = surplus || !(row >> std::ws).eof();
    }
    if (surplus || !(file >> std::ws).eof()) std::fputs("surplus rows or columns are left out\n", stderr);
    return matrix;
}

static void write_plate(const std::string& path, const std::vector<double>& matrix, int X_limit) {
    std::ofstream file(path);
    file << std::fixed << std::setprecision(3);
    for (size_t i = 0; i < matrix.size(); i++) file << matrix[i] << ((i + 1) % X_limit == 0 ? '\n' : ',');
    if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

int main(int argc, char** argv) try {
    if (argc != 7 && argc != 8) throw std::invalid_argument("expected 6 or 7 arguments");
    const int timesteps = whole_number(argv[2], 0);
    const int X_limit = whole_number(argv[3], 1), Y_limit = whole_number(argv[4], 1);
    const dim3 grid(whole_number(argv[5], 1), whole_number(argv[6], 1));
    const std::string output =
        argc == 8 ? argv[7] : std::to_string(X_limit) + "x" + std::to_string(Y_limit) + "-output.csv";
    if ((X_limit + 2L) * (Y_limit + 2L) > INT_MAX) throw std::runtime_error("the plate has too many cells");

    std::vector<double> matrix = read_plate(argv[1], X_limit, Y_limit);
    double* device_matrix = allocate_grid_on_device(X_limit * Y_limit);
    copy_grid_to_device(matrix.data(), device_matrix, X_limit * Y_limit);
    const dim3 block(blockDimSize, blockDimSize);
    const double seconds = run_timesteps(device_matrix, X_limit, Y_limit, timesteps, grid, block);
    copy_grid_to_host(matrix.data(), device_matrix, X_limit * Y_limit);
    deallocate_grid_on_device(device_matrix);

    write_plate(output, matrix, X_limit);
    std::printf("TIME: %.3f s\n", seconds);
    return 0;
} catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "%s\nusage: %s INPUT TIMESTEPS X_limit Y_limit gridSizeX gridSizeY [OUTPUT]\n",
                 error.what(), argv[0]);
    return 2;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}

// Reads the board, runs the generations on the GPU and writes the live cells.
#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "../game-of-life.h"

static int whole_number(const char* word, int least) {
    char* end = nullptr;
    const long number = std::strtol(word, &end, 10);
    if (end == word || *end != '\0' || number < least || number > INT_MAX) {
        throw std::invalid_argument(std::string("not a valid count or size: ") + word);
    }
    return int(number);
}

static std::vector<int> read_board(const std::string& path, int X_limit, int Y_limit) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot read " + path);
    std::vector<int> life(size_t(X_limit) * Y_limit);
    while (!(file >> std::ws).eof()) {
        long x = 0, y = 0;
        char comma = 0;
        if (!(file >> x >> comma >> y) || comma != ',' || x < 0 || x >= X_limit || y < 0 || y >= Y_limit) {
            throw std::runtime_error(path + " has a line that is not the x,y of a cell on the board");
        }
        life[x * Y_limit + y] = 1;
    }
    return life;
}

static void write_board(const std::string& path, const std::vector<int>& life, int Y_limit) {
    std::ofstream file(path);
    for (size_t i = 0; i < life.size(); i++) {
        if (life[i]) file << i / Y_limit << ',' << i % Y_limit << '\n';
    }
    if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

int main(int argc, char** argv) try {
    if (argc != 6 && argc != 8) throw std::invalid_argument("expected 5 or 7 arguments");
    const int generations = whole_number(argv[2], 0);
    const int X_limit = whole_number(argv[3], 1), Y_limit = whole_number(argv[4], 1);
    const dim3 block(blockDimSize, blockDimSize);
    dim3 grid((X_limit - 1) / blockDimSize + 1, std::min((Y_limit - 1) / blockDimSize + 1, 65535));
    if (argc == 8) grid = dim3(whole_number(argv[5], 1), whole_number(argv[6], 1));

    std::vector<int> board = read_board(argv[1], X_limit, Y_limit);
    DeviceBuffer<int> life(board.size()), previous_life((X_limit + 2UL) * (Y_limit + 2UL));
    life.upload(board.data());
    previous_life.clear();
    const double seconds =
        run_generations(life.get(), previous_life.get(), X_limit, Y_limit, generations, grid, block);
    life.download(board.data());

    write_board(argv[argc - 1], board, Y_limit);
    std::printf("TIME: %.5f s\n", seconds);
    return 0;
} catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "%s\nusage: %s INPUT GENERATIONS X_limit Y_limit [gridSizeX gridSizeY] OUTPUT\n",
                 error.what(), argv[0]);
    return 2;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}

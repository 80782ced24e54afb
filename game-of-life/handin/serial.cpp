// The right output, for tools that have no kernel to ask: serial OUTPUT INPUT GENERATIONS X_limit Y_limit
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

static int fail(const char* why) {
    std::fprintf(stderr, "%s\n", why);
    return 1;
}

int main(int argc, char** argv) try {
    if (argc < 6) return fail("too few arguments");
    const long generations = std::stol(argv[3]), rows = std::stol(argv[4]), columns = std::stol(argv[5]);
    const long pitch = columns + 2;  // with a dead border
    std::vector<char> board((rows + 2) * pitch), next(board.size());

    std::ifstream input(argv[2]);
    if (!input) return fail("cannot read it");
    long x = 0, y = 0;
    for (char comma = 0; !(input >> std::ws).eof();) {
        if (!(input >> x >> comma >> y) || comma != ',' || x < 0 || x >= rows || y < 0 || y >= columns)
            return fail("a line is not the x,y of a cell on the board");
        board[(x + 1) * pitch + y + 1] = 1;
    }

    for (long generation = 0; generation < generations; generation++) {
        for (x = 1; x <= rows; x++) {
            for (long at = x * pitch + 1; at <= x * pitch + columns; at++) {
                int nine = 0;
                for (const long middle : {at - pitch, at, at + pitch})
                    nine += board[middle - 1] + board[middle] + board[middle + 1];
                next[at] = char(nine == 3 || (nine == 4 && board[at]));
            }
        }
        board.swap(next);
    }

    std::FILE* const output = std::fopen(argv[1], "w");
    for (long at = 0; output != nullptr && at < long(board.size()); at++) {
        if (board[at]) std::fprintf(output, "%ld,%ld\n", at / pitch - 1, at % pitch - 1);
    }
    return output != nullptr && std::fclose(output) == 0 ? 0 : fail("cannot write the output");
} catch (const std::exception& error) {
    return fail(error.what());
}

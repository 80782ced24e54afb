#include "effect.h"

#include <unistd.h>

#include <cerrno>

#include "common/base/errors.h"
#include "common/files/table.h"
#include "named_effects.h"

namespace video {

bool is_named_effect(const std::string& word) { return named_effects().count(word) != 0; }

void require_known_effect(const std::string& word) {
    if (is_named_effect(word) || word == "-" || access(word.c_str(), F_OK) == 0 || errno != ENOENT) return;
    throw lab::UsageError(
        lab::text("KERNEL must be identity, edge, sharpen, blur or a file of weights, not '", word,
                  "': there is no such effect or file"));
}

Effect load_effect(const std::string& word) {
    if (is_named_effect(word)) {
        const std::vector<float> weights = named_effects().at(word);
        return {int(std::lround(std::sqrt(weights.size()))), weights};
    }
    lab::InputFile file(word);
    lab::Matrix<float> table = lab::read_square_matrix<float>(file, Effect::largest_side);
    const int side = int(table.shape.rows);
    if (side < 3 || side % 2 == 0) {
        throw lab::RunError(lab::text(file.name(), ": found ", side, " by ", side,
                                      " weights, expected an odd side from 3 to ", Effect::largest_side));
    }
    return {side, std::move(table.values)};
}

}  // namespace video

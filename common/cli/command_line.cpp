#include "common/cli/command_line.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "common/base/errors.h"
#include "common/cli/values.h"

namespace lab {
namespace {

// "-" is a file and "-5" a number, which is better refused under the name of its argument.
bool looks_like_option(const std::string& word) {
    return word.size() > 1 && word[0] == '-' && word[1] != '.' && !std::isdigit((unsigned char)word[1]);
}

Option find_option(const std::vector<Option>& known, const std::string& name) {
    for (const Option& option : known) {
        if (option.name == name) return option;
    }
    const std::string stem = "--" + name.substr(std::min(name.find_first_not_of('-'), name.size()));
    for (const Option& option : known) {
        if (stem.size() > 2 && option.name.rfind(stem, 0) == 0) {
            throw UsageError(
                text("unknown option '", name, "': options are spelled in full, as ", option.name));
        }
    }
    throw UsageError(text("unknown option '", name, "'"));
}

device::Choice choose_device(const std::optional<std::string>& option) {
    const std::vector<std::string> names{"auto", "gpu", "cpu"};
    if (option) return device::Choice(parse_choice("--device", *option, names));
    const char* variable = std::getenv("CUDA_LABS_DEVICE");
    if (variable == nullptr || *variable == '\0') return device::Choice::automatic;
    return device::Choice(parse_choice("CUDA_LABS_DEVICE", variable, names));
}

}  // namespace

std::vector<Option> all_options(const Program& program) {
    std::vector<Option> options = program.options;
    if (!program.engines.empty()) {
        options.push_back(
            {"--engine", "NAME", text(list_choices(program.engines), "; the first is the default")});
        options.push_back({"--block", "N", "side of the course kernels' square thread block, 1 to 32"});
        options.push_back({"--stats", "FILE", "write the sizes, the launch shape and the times as JSON"});
    }
    options.push_back({"--device", "WHERE", "auto, gpu or cpu; the default is $CUDA_LABS_DEVICE, or auto"});
    options.push_back({"--help", "", "show this text"});
    options.push_back({"--version", "", "show the version and what it was built with"});
    return options;
}

CommandLine::CommandLine(const Program& program, int argc, char* const* arguments)
    : program_name(program.name), argv(arguments) {
    const std::vector<Option> known = all_options(program);
    bool options_ended = false;
    for (int i = 1; i < argc; i++) {
        const std::string word = argv[i];
        if (word.empty()) throw UsageError(text("argument ", i, " is empty"));
        if (options_ended || !looks_like_option(word)) {
            positional.push_back(word);
        } else if (word == "--") {
            options_ended = true;
        } else {
            const size_t equals = word.find('=');
            const Option option = find_option(known, word.substr(0, equals));
            if (option.name == "--help" || option.name == "--version") {
                options = {{option.name, ""}};  // these answer whatever else is wrong
                return;
            }
            std::string given;
            if (equals != std::string::npos) {
                if (option.value.empty()) throw UsageError(text(option.name, " takes no value"));
                given = word.substr(equals + 1);
            } else if (!option.value.empty() && i + 1 < argc && !looks_like_option(argv[i + 1])) {
                given = argv[++i];
            }
            if (!option.value.empty() && given.empty()) {
                throw UsageError(text(option.name, " needs a value: ", option.name, ' ', option.value));
            }
            options[option.name] = given;
        }
    }

    device = choose_device(value("--device"));
    if (const auto side = value("--block")) block = parse_int("--block", *side, 1, max_block_side);
    if (!program.engines.empty()) {
        engine = value("--engine").value_or(program.engines[0]);
        parse_choice("--engine", engine, program.engines);
    }
}

std::optional<std::string> CommandLine::value(const std::string& option) const {
    const auto found = options.find(option);
    return found == options.end() ? std::nullopt : std::optional(found->second);
}

void CommandLine::require_count(const std::vector<size_t>& counts) const {
    if (std::count(counts.begin(), counts.end(), positional.size()) != 0) return;
    std::vector<std::string> words(counts.size());
    std::transform(counts.begin(), counts.end(), words.begin(), [](size_t count) { return text(count); });
    throw UsageError(text("expected ", list_choices(words), " arguments, but got ", positional.size()));
}

}  // namespace lab

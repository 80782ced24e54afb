#include "arguments.h"

#include <cctype>
#include <filesystem>

#include "../ladder/rungs.h"
#include "common/base/errors.h"
#include "common/cli/values.h"
#include "effect.h"

namespace video {
namespace {

// "8", "12x", "-5" and "3.5" do, and "100.csv" does not. Such a word was probably meant as gridSizeY.
bool looks_like_number(const std::string& word) {
    const size_t start = word.find_first_not_of("+-.");
    if (start == std::string::npos || !std::isdigit((unsigned char)word[start])) return false;
    const std::string extension = std::filesystem::path(word).extension();
    const bool has_extension = extension.size() > 1 && std::isalpha((unsigned char)extension[1]);
    return !has_extension && word.find('/') == std::string::npos;
}

std::string derived_output(const std::string& input, Codec codec) {
    if (input == "-") throw lab::UsageError("with INPUT on standard input, OUTPUT must be given");
    return std::filesystem::path(input).replace_extension().string() + "_out" + default_extension(codec);
}

void parse_frame(const std::string& frame, const std::string& csv, Arguments& arguments) {
    arguments.frame = lab::parse_int("FRAME", frame, 0);
    if (looks_like_number(csv)) {
        throw lab::UsageError(lab::text("'", csv, "' is neither gridSizeY, a whole number, nor a likely ",
                                        "FRAME_CSV; for a file of that name, write ./", csv));
    }
    arguments.frame_csv = csv;
}

bool wants_ffmpeg_writer(const std::optional<std::string>& option) {
    const bool is_built_in = !ffmpeg_version().empty();
    if (!option) return is_built_in;
    const bool wanted = lab::parse_choice("--writer", *option, {"ffmpeg", "opencv"}) == 0;
    if (wanted && !is_built_in) throw lab::UsageError("--writer ffmpeg: this build has OpenCV alone");
    return wanted;
}

}  // namespace

lab::Program describe() {
    const std::string ffmpeg = ffmpeg_version();
    return {
        "video-effect",
        {"INPUT OUTPUT KERNEL gridSizeX gridSizeY [FRAME FRAME_CSV]", "INPUT OUTPUT KERNEL [FRAME FRAME_CSV]",
         "INPUT KERNEL [FRAME FRAME_CSV]"},
        "Convolves every frame of a video. KERNEL is identity, edge, sharpen, blur, or a file with a square\n"
        "table of weights, of odd side from 3 to 31. Without OUTPUT, it writes <stem>_out.mp4 beside INPUT.\n"
        "Frame number FRAME, counted from 0, also goes to FRAME_CSV. - is standard input or output.\n",
        lab::with_rungs({"course", "tuned", "serial"}, ladder::rungs),
        {{"--codec", "NAME", "mp4v (the default), h264, or ffv1, which is lossless and goes into .mkv"},
         {"--writer", "NAME", "ffmpeg (the default, where it is built in) or opencv"},
         {"--frame-rule", "RULE", "index (the default), or starter: the frame that the starter code dumps"}},
        lab::text("OpenCV ", opencv_version(), ffmpeg.empty() ? ", no FFmpeg" : ", FFmpeg ", ffmpeg)};
}

Arguments parse(const lab::CommandLine& line) {
    line.require_count({2, 3, 4, 5, 7});
    std::vector<std::string> words = line.positional;
    const Codec codec = parse_codec(line.value("--codec").value_or("mp4v"));
    if (words.size() % 2 == 0) words.insert(words.begin() + 1, derived_output(words[0], codec));

    Arguments arguments;
    arguments.input = words[0];
    arguments.output = words[1];
    arguments.effect = words[2];
    require_known_effect(arguments.effect);
    if (arguments.input == "-" && arguments.effect == "-") {
        throw lab::UsageError("INPUT and KERNEL cannot both be standard input");
    }
    const size_t given = line.positional.size();
    if (given == 7 || (given == 5 && lab::is_whole_number(words[4]))) {
        arguments.grid = lab::parse_grid(words[3], words[4]);
    }
    if (words.size() > (arguments.grid ? 5 : 3))
        parse_frame(words[words.size() - 2], words.back(), arguments);
    if (const auto rule = line.value("--frame-rule")) {
        arguments.starter_rule = lab::parse_choice("--frame-rule", *rule, {"index", "starter"}) == 1;
    }
    arguments.format = choose_format(codec, arguments.output);
    arguments.ffmpeg_writer = wants_ffmpeg_writer(line.value("--writer"));
    return arguments;
}

}  // namespace video

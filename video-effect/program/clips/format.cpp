#include "format.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "common/base/errors.h"
#include "common/cli/values.h"

namespace video {
namespace {

std::vector<std::string> codec_names() { return {"mp4v", "h264", "ffv1"}; }

// The default comes first.
std::vector<std::string> extensions_for(Codec codec) {
    if (codec == Codec::ffv1) return {".mkv", ".avi"};
    return {".mp4", ".m4v", ".mov", ".mkv", ".avi"};
}

}  // namespace

Codec parse_codec(const std::string& name) {
    return Codec(lab::parse_choice("--codec", name, codec_names()));
}

std::string name_of(Codec codec) { return codec_names()[size_t(codec)]; }

std::string default_extension(Codec codec) { return extensions_for(codec).front(); }

Format choose_format(Codec codec, const std::string& output) {
    std::string extension = std::filesystem::path(output).extension();
    if (extension.empty()) return {codec, default_extension(codec)};
    for (char& letter : extension) letter = char(std::tolower((unsigned char)letter));
    const std::vector<std::string> fitting = extensions_for(codec);
    if (std::count(fitting.begin(), fitting.end(), extension) != 0) return {codec, extension};
    throw lab::UsageError(lab::text("OUTPUT '", output, "' cannot hold ", name_of(codec),
                                    " video: end its name in ", lab::list_choices(fitting)));
}

void require_encodable(Codec codec, int width, int height) {
    constexpr int largest_side = 8191;
    if (codec != Codec::mp4v || std::max(width, height) <= largest_side) return;
    throw lab::RunError(lab::text("mp4v holds at most ", largest_side, " pixels a side, and the frames are ",
                                  width, "x", height, ": use --codec h264 or ffv1"));
}

}  // namespace video

// The codecs, and the containers that can hold each.
#pragma once

#include <string>

namespace video {

enum class Codec { mp4v, h264, ffv1 };

struct Format {
    Codec codec = Codec::mp4v;
    std::string extension;  // ".mp4"; it names the container
};

Codec parse_codec(const std::string& name);
std::string name_of(Codec codec);
std::string default_extension(Codec codec);

// By the extension of `output`, if it has one. Throws a UsageError if that container cannot hold the codec.
Format choose_format(Codec codec, const std::string& output);

// Throws a RunError if the codec cannot hold frames of this size.
void require_encodable(Codec codec, int width, int height);

}  // namespace video

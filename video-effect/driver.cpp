// video-effect: arguments; then read, engine and write side by side; print.
#include "common/base/errors.h"
#include "common/cli/program.h"
#include "common/run/progress.h"
#include "common/run/run.h"
#include "program/arguments.h"
#include "program/clips/reader.h"
#include "program/effect.h"
#include "program/frame_csv.h"
#include "program/pipeline.h"

namespace video {
namespace {

std::vector<std::string> inputs_of(const Arguments& arguments) {
    if (is_named_effect(arguments.effect)) return {arguments.input};
    return {arguments.input, arguments.effect};
}

std::optional<long long> choose_csv_frame(const Arguments& arguments, const Clip& clip) {
    if (!arguments.frame || !arguments.starter_rule) return arguments.frame;
    if (const auto frame = starter_frame(*arguments.frame, clip.stated_frames, clip.shape)) return frame;
    throw lab::RunError(lab::text("--frame-rule starter gives no frame for FRAME ", *arguments.frame, " of ",
                                  clip.name, ", which states ", clip.stated_frames, " frames of ",
                                  clip.shape.width, "x", clip.shape.height));
}

void mention_starter_frame(const Arguments& arguments, const Clip& clip, long long frames) {
    if (!arguments.frame || arguments.starter_rule) return;
    const auto other = starter_frame(*arguments.frame, clip.stated_frames, clip.shape);
    if (!other || other == arguments.frame || *other >= frames) return;
    lab::note(lab::text(arguments.frame_csv, " holds frame ", *arguments.frame,
                        "; the course's starter code would dump frame ", *other,
                        ", and so does --frame-rule starter"));
}

void require_memory(const lab::Run& run, const std::string& engine, FrameShape shape) {
    const double frame = double(shape.bytes()), batch = frame * frames_per_batch(shape);
    const double host = FrameFilter::slots * batch + least_frames_in_codecs * frame;
    const double device = 2 * FrameFilter::slots * batch + 2 * frame;
    if (engine == "course") return run.require_memory(host, device + 2 * sizeof(float) * batch);
    if (engine != "serial") return run.require_memory(host, device);
    run.require_memory(host + 2 * sizeof(float) * frame, 0);
}

std::unique_ptr<FrameFilter> make_engine(const lab::CommandLine& line, const Arguments& arguments,
                                         FrameShape shape, const Effect& effect) {
    if (effect.side > std::min(shape.width, shape.height)) {
        lab::note(lab::text("frames of ", shape.width, "x", shape.height, " are smaller than the ",
                            effect.side, "x", effect.side, " kernel, so they are all border, and black"));
    }
    if (line.engine == "tuned") return make_tuned(shape, effect);
    if (line.engine == "course") return make_course(shape, effect, arguments.grid, line.block);
    if (const auto* rung = lab::find_rung(ladder::rungs, line.engine)) return make_rung(*rung, shape, effect);
    return make_serial(shape, effect);
}

Filtered filter_clip(const Clip& clip, FrameReader& reader, FrameFilter& engine, Writer& writer,
                     std::optional<long long> csv_frame) {
    lab::Progress progress("frames", clip.stated_frames);
    long long written = 0;
    const auto read = [&](uint8_t* frames, size_t most) { return reader.read(frames, most); };
    const auto write = [&](const uint8_t* frames, const std::vector<double>& times) {
        writer.write(frames, times);
        progress.update(written += (long long)times.size());
    };
    return run_pipeline({clip.shape, read, write, csv_frame}, engine);
}

// The frame CSV must equal that of a student's program, so it comes from OpenCV even if the video does not.
std::vector<uint8_t> filter_one_frame(OpenCvReader& reader, FrameFilter& engine, long long frame) {
    reader.skip(frame);
    if (reader.read(engine.pixels(0), 1).empty()) return {};
    return engine.csv_bytes(engine.pixels(0));
}

void apply_effect(const lab::CommandLine& line) {
    const Arguments arguments = parse(line);
    lab::Run run(line, inputs_of(arguments));
    const LocalFile input(arguments.input);
    lab::OutputFile& output = run.open_output(arguments.output);
    lab::OutputFile* const csv = arguments.frame ? &run.open_output(arguments.frame_csv) : nullptr;
    const Effect effect = load_effect(arguments.effect);

    OpenCvReader opencv(input);
    const Clip& clip = opencv.clip();
    const std::optional<long long> csv_frame = choose_csv_frame(arguments, clip);
    require_encodable(arguments.format.codec, clip.shape.width, clip.shape.height);
    require_memory(run, line.engine, clip.shape);
    const auto writer =
        (arguments.ffmpeg_writer ? make_ffmpeg_writer : make_opencv_writer)(output, clip, arguments.format);
    const auto ffmpeg = arguments.ffmpeg_writer ? make_ffmpeg_reader(clip, line.engine == "tuned") : nullptr;
    const auto engine = make_engine(line, arguments, clip.shape, effect);
    Filtered filtered = ffmpeg ? filter_clip(clip, *ffmpeg, *engine, *writer, std::nullopt)
                               : filter_clip(clip, opencv, *engine, *writer, csv_frame);
    if (ffmpeg && csv_frame && *csv_frame < filtered.frames) {
        filtered.csv_bytes = filter_one_frame(opencv, *engine, *csv_frame);
    }
    mention_damage(clip);
    writer->finish();

    if (csv != nullptr && filtered.csv_bytes.empty()) {
        output.commit();
        throw lab::RunError(lab::text("there is no frame ", *csv_frame, ": ", clip.name, " has ",
                                      filtered.frames, filtered.frames == 1 ? " frame" : " frames",
                                      ", counted from 0. The video is written, and the CSV is not"));
    }
    if (csv != nullptr) write_frame_csv(*csv, filtered.csv_bytes.data(), clip.shape);
    mention_starter_frame(arguments, clip, filtered.frames);

    run.finish({{{"width", clip.shape.width}, {"height", clip.shape.height}, {"frames", filtered.frames}},
                engine->launch(),
                {{"compute", filtered.kernel_seconds}}});
    run.print("Total time: %.3f s\nFrames processed per second: %.3f frames/s\n", filtered.kernel_seconds,
              double(filtered.frames) / filtered.kernel_seconds);
}

}  // namespace
}  // namespace video

int main(int argc, char** argv) {
    return lab::run_program(argc, argv, video::describe(), video::apply_effect);
}

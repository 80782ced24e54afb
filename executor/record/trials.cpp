#include "executor/record/trials.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace cuda_host::watched {

void Trials::before_launch(unsigned launch, const KernelCall& call) {
    if (running_ || trials_.empty()) return;
    bool more = false;
    for (const Trial& trial : trials_) {
        more = more || trial.first > launch;
        if (trial.first != launch) continue;
        fflush(nullptr);
        const pid_t child = fork();
        if (child == 0) return begin(trial, call);
        waitpid(child, nullptr, 0);
    }
    if (!more) _exit(0);
}

void Trials::after_launch(unsigned launch, bool faulted) {
    if (!running_) return;
    for (unsigned number = 1; number <= buffers_.count(); ++number) {
        if (buffers_[number].stored) buffers_[number].changed = true;
    }
    if (launch == running_->last || faulted) save_and_exit();
}

void Trials::after_copy_to(unsigned buffer) {
    if (!running_) return;
    for (const Trial::Change& change : running_->changes) {
        if (change.is_buffer && change.number == buffer && !buffers_[buffer].changed) apply(change, {});
    }
}

void Trials::begin(const Trial& trial, const KernelCall& call) {
    running_ = &trial;
    record_.start(path_of("record"));
    if (!freopen(path_of("printed").c_str(), "w", stdout)) _exit(2);
    for (const Trial::Change& change : trial.changes) apply(change, call.arguments);
    record_.add("started");
}

void Trials::apply(const Trial::Change& change, std::initializer_list<Argument> arguments) {
    Span target{};
    if (change.is_buffer && change.number <= buffers_.count()) {
        const Buffer& buffer = buffers_[change.number];
        if (buffer.region->freed) return;
        open_region(*buffer.region);
        target = buffer.span;
    } else if (!change.is_buffer && change.number < arguments.size()) {
        const Argument& argument = arguments.begin()[change.number];
        target = {uintptr_t(argument.address), argument.bytes};
    }
    char* const start = reinterpret_cast<char*>(target.start);
    FILE* file = fopen(change.file.c_str(), "rb");
    if (!file) _exit(2);
    for (size_t done = fread(start, 1, target.bytes, file); done > 0 && done < target.bytes; done *= 2)
        memcpy(start + done, start, std::min(done, target.bytes - done));
    fclose(file);
}

void Trials::save_and_exit() {
    for (unsigned number = 1; number <= buffers_.count(); ++number) {
        const Buffer& buffer = buffers_[number];
        if (!buffer.changed || buffer.region->freed) continue;
        open_region(*buffer.region);
        const Span span = buffer.span;
        FILE* file = fopen(path_of(std::to_string(number)).c_str(), "wb");
        if (!file || fwrite(reinterpret_cast<void*>(span.start), 1, span.bytes, file) < span.bytes) _exit(2);
    }
    if (fflush(nullptr) == 0) record_.add("saved");
    _exit(0);
}

std::string Trials::path_of(const std::string& name) const {
    return text("%s/trial-%td-%s", folder_.c_str(), running_ - trials_.data(), name.c_str());
}

}  // namespace cuda_host::watched

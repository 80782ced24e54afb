// Runs launches on the grader's data, each trial in a forked copy of the program with a record of its own.
// scripts/cuda_labs/watched/plan.py reads what they leave.
#pragma once

#include "executor/record/buffers.h"
#include "executor/record/plan.h"
#include "executor/watch/plugin.h"

namespace cuda_host::watched {

class Trials {
  public:
    Trials(const std::string& folder, const std::vector<Trial>& trials, Buffers& buffers, RecordFile& record)
        : folder_(folder), trials_(trials), buffers_(buffers), record_(record) {}

    // Returns in the process of each trial that starts here, and in the program's own unless all trials are
    // over. Launches count from 1.
    void before_launch(unsigned launch, const KernelCall& call);
    // A trial's process ends here after its last launch, or a fault.
    void after_launch(unsigned launch, bool faulted);
    // A program may upload its own data between the launches of a trial, a band at a time.
    void after_copy_to(unsigned buffer);

  private:
    void begin(const Trial& trial, const KernelCall& call);
    void apply(const Trial::Change& change, std::initializer_list<Argument> arguments);
    [[noreturn]] void save_and_exit();
    std::string path_of(const std::string& name) const;

    const std::string folder_;
    const std::vector<Trial>& trials_;
    Buffers& buffers_;
    RecordFile& record_;
    const Trial* running_ = nullptr;  // null in the program's own process
};

}  // namespace cuda_host::watched

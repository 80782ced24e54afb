// The first values of the variables in device and constant memory.
#pragma once

namespace cuda_host {

void restore_variables();

}  // namespace cuda_host

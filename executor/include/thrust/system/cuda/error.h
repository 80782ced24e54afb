// NVIDIA's header of this name needs nvcc. What it declares is in cuda_host/thrust_system.h.
#pragma once

#include <thrust/execution_policy.h>

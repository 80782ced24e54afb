// Programs include this header out of habit. The driver API that it declares in CUDA is not offered.
#pragma once

#include "cuda_runtime_api.h"

#define CUDA_VERSION CUDART_VERSION

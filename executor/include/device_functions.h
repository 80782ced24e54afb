// An older name, which many programs still include.
#pragma once

#include "cuda_runtime.h"

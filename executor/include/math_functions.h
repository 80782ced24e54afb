// A part of cuda_runtime.h, which some programs include by itself.
#pragma once

#include "cuda_runtime.h"

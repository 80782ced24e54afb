// CUDA's name for the header of its small vectors.
#pragma once

#include "cuda_host/vectors.h"

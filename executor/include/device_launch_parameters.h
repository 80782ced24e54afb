// threadIdx and its relatives.
#pragma once

#include "cuda_host/threads.h"

// Lets convolveCPU use the processor's FMA instruction, which makes the serial baseline several times faster.
// The Makefile puts this in front of video-effect.cu, so that the assignment's file needs no word of it.
#pragma once

#include "common/base/instructions.h"

#ifndef __clang__  // clang would want the attribute on every declaration
ALSO_COMPILED_FOR("fma")
void convolveCPU(float const* in, float* out, int width, int height, float const* kernel, int kernelWidth,
                 int kernelHeight);
#endif

PROGRAM := 2d-stencil
SANITIZE_TESTS := Stencil.SmallOddPlateOnEveryKernel:Stencil.WideStripsOnTheLeastPlateThatWraps
FOR_SM_90A := tuned/wide_strips.cu
include ../common/make/assignment.mk

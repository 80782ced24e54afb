PROGRAM := 2d-stencil
SANITIZE_TESTS := Stencil.SmallOddPlateOnEveryKernel
include ../common/make/assignment.mk

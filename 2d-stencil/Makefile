PROGRAM := 2d-stencil
include ../common/make/assignment.mk

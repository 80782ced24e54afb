PROGRAM := tiled-matmul
# The serial engine sums in double, so its products are not the references' floats.
ENGINES := course tuned
SOURCE_FOLDERS := tuned/tensor
BENCH_LIBS := -lcublas
SANITIZE_TESTS := *.SmallOddSizeOnEveryKernel
FOR_SM_90A := tuned/tensor/wgmma.cu
include ../common/make/assignment.mk

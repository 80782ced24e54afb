PROGRAM := tiled-matmul
# The serial engine sums in double, so its products are not the references' floats.
ENGINES := course tuned
SOURCE_FOLDERS := tuned/tensor
BENCH_LIBS := -lcublas
SANITIZE_TESTS := *.SmallOddSizeOnEveryKernel
include ../common/make/assignment.mk

# wgmma exists only on sm_90a, a target that came with CUDA 12.
ifneq ($(and $(filter 90,$(ARCHS)),$(shell $(NVCC) --help 2>/dev/null | grep -m1 sm_90a)),)
$(BIN)/tuned/tensor/wgmma.gpu.o: FILE_ARCHS = $(ARCHS:90=90a)
$(BIN)/tuned/tensor/wgmma.gpu.o: private FILE_FLAGS += -DBUILT_FOR_SM_90A
endif

CUDA = nvcc
# Code for the A100, which later cards compile again, and for the P100 if this nvcc is older than CUDA 13.
P100 = $(if $(findstring sm_60,$(shell $(CUDA) --list-gpu-code 2>&1)),$(SM_60))
SM_60 = --generate-code arch=compute_60,code=sm_60 --generate-code arch=compute_60,code=compute_60
GENCODE = $(P100) @GENCODE@
NVCCFLAGS = -std=c++14 -O3 -Xcompiler "-Wall -Wextra"

@PROGRAM@: @SOURCE@
	$(CUDA) $(NVCCFLAGS) $(GENCODE) $< -o $@

clean:
	rm -f @PROGRAM@

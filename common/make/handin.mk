CUDA = nvcc
GENCODE = @GENCODE@
NVCCFLAGS = -std=c++14 -O3 -Xcompiler "-Wall -Wextra"

@PROGRAM@: @SOURCE@
	$(CUDA) $(NVCCFLAGS) $(GENCODE) $< -o $@

clean:
	rm -f @PROGRAM@

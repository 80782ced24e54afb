CUDA = nvcc
GENCODE = @GENCODE@
NVCCFLAGS = -std=c++14 -O3 -Xcompiler "-Wall -Wextra"
BUILD = $(CUDA) $(NVCCFLAGS) $(GENCODE) $(if $(G),-DG=$(G)) $(if $(S),-DS=$(S)) $(FLAGS) @SOURCE@

# Every target builds afresh, since make cannot tell that G or S has changed.
.PHONY: @PROGRAM@ verb int rand verb-rand check clean

@PROGRAM@:
	$(BUILD) -o $@
verb:
	$(BUILD) -DVERBOSE -o @PROGRAM@.$@
int:
	$(BUILD) -DINTERACTIVE -o @PROGRAM@.$@
rand:
	$(BUILD) -DRANDOM -o @PROGRAM@.$@
verb-rand:
	$(BUILD) -DVERBOSE -DRANDOM -o @PROGRAM@.$@
check:
	$(BUILD) -DCHECKING -o @PROGRAM@.$@

clean:
	rm -f @PROGRAM@*

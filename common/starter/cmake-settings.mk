export CUDACXX := $(CURDIR)/tools/common/starter/bin/nvcc
# Left to itself, CMake links with the host's compiler, which would make no program for the CPU.
CMAKE_OPTIONS = $(foreach kind,CUDA CXX,'-DCMAKE_$(kind)_LINK_EXECUTABLE=nvcc <OBJECTS> -o <TARGET> <LINK_LIBRARIES>')

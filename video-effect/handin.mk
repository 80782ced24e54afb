CUDA = nvcc
GENCODE = @GENCODE@
NVCCFLAGS = -std=c++14 -O3 -Xcompiler "-Wall -Wextra"
CXXFLAGS = -std=c++14 -O3 -Wall -Wextra

# `module load cuda opencv` puts a program of each on the PATH, in the bin/ of its root.
root_of = $(patsubst %/bin/$(1),%,$(realpath $(shell command -v $(1))))
CUDA_ROOT ?= $(or $(call root_of,nvcc),/usr/local/cuda)
OPENCV_ROOT ?= $(or $(call root_of,opencv_version),/usr)

comma = ,
folders = $(wildcard $(foreach root,$(filter-out /usr,$(CUDA_ROOT) $(OPENCV_ROOT)),$(root)/lib64 $(root)/lib))
INCLUDES = -isystem $(OPENCV_ROOT)/include/opencv4 $(patsubst %,-I%,$(wildcard $(CUDA_ROOT)/include $(CUDA_ROOT)/targets/*/include))
LIBS = $(folders:%=-L%) $(folders:%=-Wl$(comma)-rpath$(comma)%) -Wl,--disable-new-dtags \
    -lopencv_videoio -lopencv_core -lcudart

video-effect: driver.cpp video-effect.o
	$(CXX) $(CXXFLAGS) $(INCLUDES) $^ $(LIBS) -o $@

video-effect.o: video-effect.cu
	$(CUDA) $(NVCCFLAGS) $(GENCODE) -c $< -o $@

clean:
	rm -f video-effect video-effect.o

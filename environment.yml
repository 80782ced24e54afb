# All that `make demo` and `make test` need, without root:
#   conda env create -f environment.yml && conda activate cuda-labs
name: cuda-labs
channels:
  - conda-forge
  - nodefaults
dependencies:
  - make
  - gxx_linux-64=14
  - libopencv=*=headless*
  - ffmpeg<8  # with 8, OpenCV converts colours differently, and cannot read interlaced clips (docs/video.md)
  - pkg-config
  - gtest
  - python>=3.9
  - matplotlib-base
  # CUDA 12 still builds for a P100, and runs on drivers from 525 on. Without a GPU, these three can go.
  - cuda-version=12.9
  - cuda-nvcc
  - cuda-cudart-dev

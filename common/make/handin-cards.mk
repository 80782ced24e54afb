# The cards to build for, as far as this nvcc offers them: P100 and GTX 10 (60, gone since CUDA 13), T4 (75) and
# A100 (80). Later cards run that code too. An nvcc too old to give a list has a default that runs on all.
ARCHS = $(filter 60 75 80,$(subst sm_,,$(shell $(CUDA) --list-gpu-code 2>/dev/null)))

# JOBS is how many compilers or tests run at once: the cores that are granted, up to 16, since a login node has
# many cores and as many users. Slurm does not always bind a job to its cores, and nproc obeys OpenMP's settings.
ifeq ($(JOBS),)
  JOBS := $(shell printf '%s\n' 16 $$SLURM_CPUS_PER_TASK $$(OMP_NUM_THREADS= nproc) | sort -n | head -n 1)
endif
export JOBS

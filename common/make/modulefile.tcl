#%Module1.0
# For Environment Modules and Lmod. `make install` adds the lines that depend on the place.

module-whatis "CUDA Labs: check, profile and grade CUDA programs, with or without a GPU"

proc ModulesHelp {} {
    puts stderr "`cuda-labs --help` lists the tools, and nvcc-cpu builds your own CUDA code for the CPU."
    puts stderr "The assignments' programs, if they are installed, each have --help."
}

conflict cuda-labs

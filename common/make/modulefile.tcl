#%Module1.0
# For Environment Modules and Lmod. `make install` adds the lines that depend on the place.

module-whatis "CUDA Labs: six CUDA assignments, and tools to compare, grade and show their results"

proc ModulesHelp {} {
    puts stderr "The programs of six CUDA assignments, each with --help. They run on the CPU where there is no GPU."
    puts stderr "`cuda-labs --help` lists the tools, and nvcc-cpu builds your own CUDA code for the CPU."
}

conflict cuda-labs

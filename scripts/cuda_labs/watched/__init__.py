"""Running a program that `nvcc-cpu --check` has built, and reading what it saw.

command    builds and runs, for `cuda-labs check` and `cuda-labs profile`
process    sees the program to its end
progress   speaks while it runs
log        reads the run's log, and turns addresses into source lines
findings   makes one finding of each mistake, and prints it
registers  asks nvcc for each kernel's registers, and whether a large block has enough
traffic    adds up a profile
lanes      weighs its basic blocks, to say how busy the lanes are
plan       tells the recorder what to do, and reads what its trials leave
recording  reads the record of buffers, copies and launches
"""

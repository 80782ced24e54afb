"""gdb, stopped in one thread of a kernel.

stops        where to stop: at a line, at the checker's first error, or at the start of a kernel
session      checks the program if need be, and starts gdb
inside_gdb   what gdb itself runs; executor/check/debugger.cpp is its other half
"""

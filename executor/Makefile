# The executor's own tests. Assignments and scripts/nvcc-cpu build its runtime by themselves.
# compute-sanitizer would count the errors that these tests provoke.
SANITIZE_TESTS := Executor*-ExecutorRefuses.*
include ../common/make/directory.mk

# For editors that use clangd, with or without a CUDA Toolkit. compile_flags.txt has the directories.
If:
  PathExclude: .*\.c
CompileFlags:
  Add: [-xcuda, --cuda-host-only, --cuda-path=/nonexistent, -nocudainc, -nocudalib, -std=c++17,
        -includetools/common/starter/editor/prelude.h]
Diagnostics:
  Suppress: [kern_call_not_global_function] # prelude.h makes plain functions of the kernels

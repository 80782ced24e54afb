# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: what --check adds. ThreadSanitizer's instrumentation makes each load and store call
# a hook, and watch/hooks.cpp supplies the hooks in place of its library.

watch_flags=() watch_runtime_flags=()
if [[ $check ]]; then
    # Higher levels merge and split accesses. Inlining all of a kernel gives each access an instruction of its own.
    watch_flags=(-Og -gdwarf-4 -g1 -fno-builtin -U_FORTIFY_SOURCE -fno-lto '-fsanitize=thread,alignment' -DCUDA_HOST_WATCHED)
    if [[ $version == *clang* ]]; then
        for option in tsan-distinguish-volatile tsan-instrument-read-before-write tsan-instrument-func-entry-exit=0 \
            enable-tail-merge=0 disable-tail-duplicate tail-dup-placement=0 simplifycfg-{sink,hoist}-common=0 inline-threshold=1000; do
            watch_flags+=(-mllvm "-$option")
        done
        watch_flags+=(-Qunused-arguments)
        [[ $check != *traffic ]] || watch_flags+=('-fsanitize-coverage=trace-pc,no-prune')
    else
        watch_runtime_flags=(-fno-gnu-unique) # see keep_own_templates
        if (($("${cxx[@]}" -dumpversion | cut -d . -f 1) >= 11)); then
            watch_flags+=(--param=tsan-distinguish-volatile=1 --param=tsan-instrument-func-entry-exit=0 -Wno-tsan)
        fi
        [[ $check != *traffic ]] || watch_flags+=(-fsanitize-coverage=trace-pc)
    fi
    late_macros=(-D__shared__=thread_local '-D__global__=__attribute__((flatten))' '-DCUDA_HOST_UNWATCHED=__attribute__((no_sanitize("thread"), noinline))')
    late_macros+=('-D__launch_bounds__(...)=')
    kernel_macros+=(-D__global__=__global__ '-D__launch_bounds__(...)=__launch_bounds__(__VA_ARGS__)')
    for name in __host__ __device__ __constant__ __managed__; do kernel_macros+=("-D$name=$name") late_macros+=("-D$name="); done
fi

binutil() { "$("${cxx[@]}" -print-prog-name="$1")" "${@:2}" || die "--check needs $1, from binutils"; }

redirect_library_calls() { binutil objcopy --redefine-syms="$host/compile/watched-symbols.txt" "$1"; }

# The linker keeps one copy of each template. If the checker got the program's, it would call its own hooks.
keep_own_templates() { binutil objcopy --remove-section=.group --wildcard -L '_ZNSt*' -L '_ZNKSt*' -L '_ZSt*' -L '_ZN9__gnu_cxx*' "$1"; }

watch_source() {
    local file
    for file in "$host"/{watch,check,profile,record}/*.cpp; do echo "#include \"executor/${file#"$host"/}\""; done
}

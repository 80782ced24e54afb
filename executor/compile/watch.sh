# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: what --check adds. ThreadSanitizer's instrumentation makes each load and store call
# a hook, and watch/hooks.cpp supplies the hooks in place of its library.
# --check=traffic is for a profile and --check=trace for a trace. Their pages take =traffic,names and =trace,traffic.

watch_flags=() watch_runtime_flags=()
if [[ $check ]]; then
    # Higher levels merge and split accesses. Inlining all of a kernel gives each access an instruction of its own.
    watch_flags=(-Og -gdwarf-4 -g1 -fno-builtin -U_FORTIFY_SOURCE -fno-lto '-fsanitize=thread,alignment' -DCUDA_HOST_WATCHED)
    [[ $check != *debug ]] || watch_flags+=(-O0 -g2) # so that gdb shows every variable
    watch_flags+=("${volatile_flags[@]}")
    watch_runtime_flags=(-DCUDA_HOST_CHECKER)
    watch_flags+=(-fsanitize=signed-integer-overflow)
    if [[ $version == *clang* ]]; then
        for option in enable-tail-merge=0 disable-tail-duplicate tail-dup-placement=0 simplifycfg-{sink,hoist}-common=0 inline-threshold=1000; do
            watch_flags+=(-mllvm "-$option")
        done
        [[ $check != *traffic* ]] || watch_flags+=('-fsanitize-coverage=trace-pc,no-prune')
    else
        [[ $check != *=trace* ]] || watch_flags+=(-fno-tree-fre) # a cell that is read twice shows twice
        watch_runtime_flags+=(-fno-gnu-unique) # see keep_own_templates
        [[ $check != *traffic* ]] || watch_flags+=(-fsanitize-coverage=trace-pc)
    fi
    kernel_attributes=flatten unwatched='__attribute__((no_sanitize("thread"), noinline))'
    kernel_macros+=('-D__launch_bounds__(...)=__launch_bounds__(__VA_ARGS__)') late_macros+=('-D__launch_bounds__(...)=')
fi

binutil() { "$("${cxx[@]}" -print-prog-name="$1")" "${@:2}" || die "--check needs $1, from binutils"; }

# compile_watched FLAG...: as compile_kernels, with the checks of locals.awk unless they do not compile.
compile_watched() {
    mv "$work/whole.ii" "$work/unchanged.ii"
    local status=0 scripts=(locals.awk)
    [[ $check != *=* ]] || scripts=(once.awk -f "$host/compile/${scripts[0]}")
    [[ $check != *@(trace|names)* ]] || scripts=(names.awk -f "$host/compile/${scripts[0]}" "${scripts[@]:1}")
    [[ $check != *=trace* ]] || scripts+=(every=1)
    read_source "${scripts[@]}" "$work/unchanged.ii" >"$work/whole.ii"
    compile_kernels "$@" 2>"$work/watched-log" || status=1
    mv "$work/unchanged.ii" "$work/whole.ii"
    if ((status == 0)); then
        cat "$work/watched-log" >&2
    else
        compile_kernels "$@" && say "warning: in $source, a thread's own variables are not checked: nvcc-cpu cannot follow them"
    fi
}

# Sends the library's calls to the hooks. For counting registers, it also keeps what nvcc needs to compile the source again:
# each word ends with a zero byte, and an empty one ends the source.
finish_watched_object() {
    local options=(--redefine-syms="$host/compile/watched-symbols.txt")
    if [[ $kind == cu ]]; then
        printf '%s\0' "$PWD" "$standard" "-arch=sm_$architecture" "${for_nvcc[@]}" "${preprocessor[@]}" \
            "${toolkits[@]}" -x cu "$source" '' >"$work/sources"
        options+=(--add-section ".cuda_labs.sources=$work/sources")
    fi
    binutil objcopy "${options[@]}" "$1"
}

# The linker keeps one copy of each template. If the checker got the program's, it would call its own hooks.
keep_own_templates() { binutil objcopy --remove-section=.group --wildcard -L '_ZNSt*' -L '_ZNKSt*' -L '_ZSt*' -L '_ZN9__gnu_cxx*' "$1"; }

watch_source() {
    local file
    for file in "$host"/{watch,check,profile,record,trace}/*.cpp; do echo "#include \"executor/${file#"$host"/}\""; done
}

# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: what makes kernels behave as on a GPU where plain C++ would not. mimic/ has the hooks.

# With these, ThreadSanitizer's instrumentation has hooks of their own for volatile accesses. GCC 9 and 10 have none.
volatile_flags=()
if [[ $version == *clang* ]]; then
    for option in distinguish-volatile instrument-read-before-write instrument-func-entry-exit=0; do
        volatile_flags+=(-mllvm "-tsan-$option")
    done
    volatile_flags+=(-Qunused-arguments)
elif (($("${cxx[@]}" -dumpversion | cut -d . -f 1) >= 11)); then
    volatile_flags=(--param=tsan-distinguish-volatile=1 --param=tsan-instrument-func-entry-exit=0 -Wno-tsan)
fi

# Where C++ leaves a result undefined, these call mimic/differences.cpp, and then go on.
undefined=shift-exponent,float-cast-overflow,integer-divide-by-zero
arithmetic_flags=("-fsanitize=$undefined" "-fsanitize-recover=$undefined")
[[ $version == *clang* ]] || arithmetic_flags+=(-fno-isolate-erroneous-paths-dereference) # which makes a trap of x / 0

# read_source SCRIPT ARGUMENT...
read_source() {
    LC_ALL=C EXECUTOR_HEADERS=$host/include/ awk -f "$host/compile/code.awk" -f "$host/compile/tokens.awk" \
        -f "$host/compile/$1" "${@:2}" || cannot "cannot read $source with awk"
}

# take_gpu_branches FLAG...: changes $work/whole.ii as branches.awk says. The device that the runtime reports is an A100.
take_gpu_branches() {
    if ! "${cxx[@]}" "$@" -D__CUDA_ARCH__=800 -E -x c++ "$source" >"$work/for-gpu.ii" 2>/dev/null; then
        [[ $branches == host ]] || return
        say "warning: $source takes the host's branch of each test of __CUDA_ARCH__, so its kernels may differ from a GPU's"
        return
    fi
    read_source branches.awk branches="$branches" "$work/for-gpu.ii" "$work/whole.ii" >"$work/merged.ii"
    mv "$work/merged.ii" "$work/whole.ii"
}

keep_kernels_types() {
    read_source addresses.awk "$work/whole.ii" >"$work/typed.ii"
    mv "$work/typed.ii" "$work/whole.ii"
}

# compile_kernels FLAG...: $work/whole.ii becomes $work/object.o. The marks of ways.awk are left out if they do not compile.
compile_kernels() {
    local needs='' hooks=() missed=''
    NEEDS_FILE=$work/needs read_source ways.awk watched="$check" "$work/whole.ii" >"$work/marked.ii"
    read -r needs <"$work/needs"
    if [[ $needs == volatile && ($sanitize || ${#volatile_flags[@]} == 0) ]]; then
        missed='that takes GCC 11 or clang, and no --sanitize'
    elif [[ $needs == volatile && ! $check ]]; then
        hooks=(-fsanitize=thread "${volatile_flags[@]}")
    fi
    if [[ $needs != nothing ]] && compile_rewritten "$work/marked.ii" "$@" "${hooks[@]}" 2>"$work/marked-log"; then
        cat "$work/marked-log" >&2
    else
        compile_rewritten "$work/whole.ii" "$@" || return
        [[ $needs == @(nothing|barriers) ]] || missed='nvcc-cpu cannot follow its statements'
    fi
    [[ ! $missed ]] || lack="lanes that keep step ($missed)"
    [[ ! $missed ]] || say "warning: in $source, the lanes of a warp do not keep step as on a GPU: $missed"
}

# compile_rewritten FILE FLAG...
compile_rewritten() {
    "$host/compile/rewrite" ${check:+--watched} "$1" >"$work/rewritten" || cannot "cannot rewrite $source with awk"
    LC_ALL=C "${cxx[@]}" "${@:2}" "${late_macros[@]}" -c -x c++ "$work/rewritten" -o "$work/object.o"
}

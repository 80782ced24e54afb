# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: telling what the executor lacks from a mistake in the source.

# stop_if_lacking SOURCE KIND TEXT: exits if one of the words in TEXT is in the table's rows of that kind.
stop_if_lacking() {
    local kind what pattern word
    while IFS=$'\t' read -r kind what pattern; do
        [[ $kind == "$2" ]] || continue
        while IFS= read -r word; do
            [[ $kind != header || ! -f $word ]] || is_in_toolkit "$word" || continue # the user's own, of that name
            word=${word##*include/}
            needs_gpu "$1 uses $what (${word##*cccl/}), which the host executor lacks"
        done < <(grep -E -x "$pattern" <<<"$3")
    done <"$host/compile/gpu-only.tsv"
}

is_in_toolkit() {
    local path=$1
    while [[ $path == */* ]]; do
        path=${path%/*}
        [[ ! -f $path/cuda_runtime_api.h ]] || return 0
    done
    return 1
}

# stop_if_nvcc_accepts SOURCE KIND: the table cannot know all of CUDA, so an installed nvcc has the last word.
stop_if_nvcc_accepts() {
    local nvcc option options=("$standard" -rdc=true --extended-lambda --expt-relaxed-constexpr -allow-unsupported-compiler)
    nvcc=$("$root/scripts/where" nvcc) && [[ $("$nvcc" --version 2>&1) == *NVIDIA* ]] || return 0
    [[ $2 != cu ]] || options+=(-x cu -arch=compute_80)
    for option in "${compiler[@]}"; do options+=(-Xcompiler "$option"); done
    TMPDIR=$work "$nvcc" "${options[@]}" "${preprocessor[@]}" "${toolkits[@]}" -c "$1" -o "$work/nvcc.o" &>/dev/null || return 0
    needs_gpu "nvcc accepts $1, and the host executor does not: $(grep -m1 -F 'error' "$work/log")"
}

# stop_failed SOURCE KIND: exits after a failed compilation, with the status that says whose fault it is.
stop_failed() {
    stop_if_nvcc_accepts "$@"
    cat "$work/log" >&2
    exit 1
}

# The lines of preprocessed source that are the user's own.
own_lines() {
    HOST=$host awk '/^# [0-9]+ "/ { own = !/" .*3( 4)?$/ && !index($0, ENVIRON["HOST"]); next } own' "$1"
}

# Whether one of the user's own files tests for nvcc.
asks_for_nvcc() {
    local file
    while IFS= read -r file; do
        [[ $file != "$host"/* ]] && grep -qsF __CUDACC__ -- "$file" && return
    done < <(sed -n -E 's/^# 1 "(.*)"( 1)?$/\1/p' "$work/whole.ii")
    return 1
}

# The headers that were not found, and those that were: a real toolkit may be on the include path.
headers_seen() {
    sed -n -E "s/.*fatal error: '?([^:']+)(: No such file|' file not found).*/\1/p" "$work/log"
    sed -n -E 's/^# 1 "(.*)" 1.*/\1/p' "$work/whole.ii"
}

unknown_names() {
    grep -E 'error.*(not declared|not been declared|does not name|undeclared|unknown type|no template named|no member named)' "$work/log" |
        sed -E 's/; did you mean.*//; s/.*error: //' | tr -cs '_a-zA-Z0-9' '\n' || true
}

# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: from one source to its object.

AS_NVCC=(-D__CUDACC__ -D__NVCC__ -D__CUDACC_VER_MAJOR__=12 -D__CUDACC_VER_MINOR__=0 -D__CUDACC_VER_BUILD__=0)

# compile SOURCE OBJECT: exits unless it succeeds.
compile() {
    local object=$2
    source=$1 kind=${language:-${1##*.}} lack='' nvcc_status='' nvcc_error=''
    translate || translate_as_nvcc || stop_failed
    cat "$work/log" >&2
    if [[ $mode == preprocess ]]; then
        cat "$work/whole.ii" >>"$work/preprocessed"
    else
        [[ ! $check ]] || redirect_library_calls "$work/object.o"
        cat "$work/object.o" >"$object"
        [[ $kind != cu || ! ${CUDA_LABS_REAL_NVCC:-} ]] || is_cmake_probe || ask_nvcc -ptx
        log_build 0
    fi
    source=''
}

# translate [MACRO...]: makes $work/object.o, with the compiler's messages in $work/log. If it fails for want of
# something in the executor, `lack` says what. Preprocessing comes first, so launches in headers and macros are rewritten too.
translate() {
    local flags=("$optimise" "${common[@]}" "${compiler[@]}" "${watch_flags[@]}") dialect=c status=0
    local early=("$@" "${preprocessor[@]}" -I"$host/include" "${toolkits[@]}" "${depend[@]}")
    [[ $kind == c ]] || dialect=c++ flags+=("$standard" "${lenient_return[@]}")
    if [[ $kind == cu ]]; then
        flags+=("${kernel_flags[@]}")
        early=("${kernel_macros[@]}" -include "$host/include/cuda_runtime.h" "${early[@]}")
    fi
    if [[ " ${depend[*]} " == *\ -M?(M)D\ * ]]; then
        [[ ${depend[*]} == *-MF* ]] || early+=(-MF "${object%.*}.d")
        [[ ${depend[*]} == *-MT* ]] || early+=(-MQ "$object")
    fi

    LC_ALL=C "${cxx[@]}" "${flags[@]}" "${early[@]}" -E -x $dialect "$source" >"$work/whole.ii" 2>"$work/log" || status=1
    ! lack=$(lacking header "$(headers_seen)") && ((status == 0)) || return 1
    [[ $mode != preprocess ]] || return 0

    local input=("${early[@]}" "$source")
    if [[ $kind == cu ]]; then
        "$host/compile/rewrite" ${check:+--watched} "$work/whole.ii" >"$work/rewritten" || cannot "cannot rewrite $source with awk"
        input=("${late_macros[@]}" "$work/rewritten")
    else
        : >"$work/log" # the compilation says it all again
    fi
    LC_ALL=C "${cxx[@]}" "${flags[@]}" -c -x $dialect "${input[@]}" -o "$work/object.o" 2>>"$work/log" && return
    lack=$(lacking name "$(unknown_names)") || [[ $kind != cu ]] || ! uses_ptx || lack='inline PTX'
    return 1
}

# Some sources show their device code only to nvcc. Others show it their PTX, so this is the second try.
translate_as_nvcc() {
    local lack
    [[ $kind == cu ]] && asks_for_nvcc && mv "$work/log" "$work/first-log" || return
    translate "${AS_NVCC[@]}" && return
    mv "$work/first-log" "$work/log"
    return 1
}

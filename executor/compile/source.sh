# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: from one source to its object.

AS_NVCC=(-D__CUDACC__ -D__NVCC__ -D__CUDACC_VER_MAJOR__=12 -D__CUDACC_VER_MINOR__=0 -D__CUDACC_VER_BUILD__=0)

# compile SOURCE OBJECT: exits unless it succeeds.
compile() {
    local object=$2 branches='' library_flags=()
    source=$1 kind=${language:-${1##*.}} lack='' nvcc_status='' nvcc_error=''
    translate || translate_as_nvcc || stop_failed
    cat "$work/log" >&2
    if [[ $mode == preprocess ]]; then
        cat "$work/whole.ii" >>"$work/preprocessed"
    else
        [[ ! $check ]] || finish_watched_object "$work/object.o"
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
    local early=("$@" "${preprocessor[@]}" -I"$host/include" "${library_flags[@]}" "${toolkits[@]}") rules=("${depend[@]}")
    [[ $kind == c ]] || dialect=c++ flags+=("$standard" "${lenient_return[@]}")
    if [[ $kind == cu ]]; then
        flags+=("${kernel_flags[@]}" "${arithmetic_flags[@]}")
        early=("${kernel_macros[@]}" -include "$host/include/cuda_runtime.h" "${early[@]}")
    elif [[ ! $sanitize && ! $check && $version != *clang* ]]; then # lenient_return: it may be linked without the runtime
        flags+=(-fsanitize-undefined-trap-on-error)
    fi
    if [[ " ${depend[*]} " == *\ -M?(M)D\ * ]]; then
        [[ ${depend[*]} == *-MF* ]] || rules+=(-MF "${object%.*}.d")
        [[ ${depend[*]} == *-MT* ]] || rules+=(-MQ "$object")
    fi

    LC_ALL=C "${cxx[@]}" "${flags[@]}" "${early[@]}" "${rules[@]}" -E -x $dialect "$source" >"$work/whole.ii" 2>"$work/log" || status=1
    if [[ $kind != c ]] && add_library; then
        translate "$@"
        return
    fi
    ! lack=$(lacking header "$(headers_seen)") && ((status == 0)) || return 1
    [[ $mode != preprocess ]] || return 0
    ((${#library_flags[@]} == 0)) || ! lack=$(lacking call "$(own_calls)") || return 1

    if [[ $branches ]]; then
        take_gpu_branches "${flags[@]}" "${early[@]}" || return
    elif [[ $kind == cu && " ${preprocessor[*]} " != *' -U __CUDA_ARCH__ '* ]] && own_files_say __CUDA_ARCH__; then
        branches=gpu translate "${AS_NVCC[@]}" || branches=host translate "$@"
        return
    fi
    if [[ $kind == cu ]]; then
        ! own_files_say 'cudaLaunch(Cooperative)?Kernel' || keep_kernels_types
        local how=compile_kernels
        [[ ! $check ]] || how=compile_watched
        "$how" "${flags[@]}" 2>>"$work/log" && return
    else # the compilation says it all again
        LC_ALL=C "${cxx[@]}" "${flags[@]}" "${early[@]}" -c -x $dialect "$source" -o "$work/object.o" 2>"$work/log" && return
    fi
    lack=$(lacking name "$(unknown_names)") || [[ $kind != cu ]] || ! uses_ptx || lack='inline PTX'
    return 1
}

# Some sources show their device code only to nvcc. Others show it their PTX, so this is the second try.
translate_as_nvcc() {
    local first_lack=$lack
    [[ $kind == cu ]] && own_files_say '__CUDACC_|__NVCC__' && mv "$work/log" "$work/first-log" || return
    translate "${AS_NVCC[@]}" && return
    mv "$work/first-log" "$work/log"
    lack=$first_lack
    return 1
}

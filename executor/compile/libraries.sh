# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: Thrust and cuRAND, which come from NVIDIA's own headers.

# Looks at the headers that the last preprocessing asked for. Fails unless it has added to `library_flags`.
add_library() {
    add_for_headers 'curand_kernel\.h' curand curand.h ||
        add_for_headers 'curand(_[a-z0-9_]+)?\.h' curand ||
        add_for_headers 'thrust/.*' thrust thrust.h ||
        add_for_headers 'nv/target|cuda/(std/.*|functional|iterator)' thrust
}

# add_for_headers PATTERN LIBRARY [OUR_HEADER]: the last fits the library to the executor, and comes before the source.
add_for_headers() {
    local header directory flags
    while IFS= read -r header; do
        [[ $header =~ ^(.*/)?($1)$ ]]
        directory=${BASH_REMATCH[1]%/}
        if [[ ! -f $header || $directory == /usr/include ]]; then # which comes last
            directory=$(find_part "$2" "${toolkits[@]}") || stop_without "$2" "$header"
        elif [[ ! -f $directory/thrust/version.h && ! -f $directory/curand_precalc.h ]]; then
            continue # the user's own, of that name
        fi
        # As -isystem, /usr/include would come before the C++ library's headers.
        if [[ $directory == /usr/include ]]; then flags=(-idirafter); else flags=(-isystem); fi
        flags+=("$directory" ${3:+-include "$host/include/cuda_host/$3"})
        [[ $2 != thrust ]] || flags+=(-DCCCL_DISABLE_FP16_SUPPORT -DCCCL_DISABLE_BF16_SUPPORT) # it needs NVIDIA's own __half
        [[ " ${library_flags[*]} " != *" ${flags[*]} "* ]] || return
        library_flags+=("${flags[@]}")
        return 0
    done < <(headers_seen | grep -E -x "(.*/)?($1)")
    return 1
}

stop_without() { cannot "$source includes $2. $(how_to_get "$1")"; }

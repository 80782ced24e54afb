# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: the runtime, built once for each compiler and state of its source.

digest() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-20; }

runtime_source() {
    local file
    for file in "$host"/runtime/*.cpp; do echo "#include \"executor/runtime/${file##*/}\""; done
    for file in maths differences; do echo "#include \"executor/mimic/$file.cpp\""; done
    [[ $check ]] || echo '#include "executor/mimic/unwatched.cpp"'
    if [[ $sanitize ]]; then # a GPU reports no leaks, and a row's overrun can be far
        echo 'extern "C" const char* __asan_default_options() { return "detect_leaks=0:redzone=2048:print_legend=0"; }'
    elif [[ $check ]]; then
        watch_source
    else
        echo '[[gnu::constructor(101)]] static void forgive() { cuda_host::heap = &cuda_host::forgiving_heap; }'
    fi
}

# Everything that the runtime's code depends on. Copies of the project, such as starters, share its object file.
runtime_key() {
    local LC_ALL=C # a confined build has no other, and must take the files in the same order
    {
        echo "$sanitize ${check:+check} $MACHTYPE ${cxx[*]} $version"
        cat "$self" "$host"/{compile,runtime,mimic,watch,check,profile,record,trace}/* "$host"/include/*.h "$host"/include/*/*.h
    } | digest
}

# compile_runtime KEPT: makes $work/runtime.o, or takes it from that file.
compile_runtime() {
    local flags=(-std=c++17 -O2 -fPIC -ftls-model=initial-exec -DCUDA_HOST_RUNTIME "${common[@]}" -I"$root" -I"$host/include")
    cp "$1" "$work/runtime.o" 2>/dev/null && return
    runtime_source | "${cxx[@]}" "${flags[@]}" "${watch_runtime_flags[@]}" -x c++ -c - -o "$work/runtime.o" ||
        cannot "cannot build the host executor with ${cxx[*]}"
    [[ ! $check ]] || keep_own_templates "$work/runtime.o"
    { mkdir -p "${1%/*}" && cp "$work/runtime.o" "$1.$$" && mv "$1.$$" "$1"; } 2>/dev/null || rm -f "$1.$$" 2>/dev/null || true
}

# build_cuda_root DIRECTORY KEPT
build_cuda_root() {
    local name words
    mkdir -p "$1/bin" "$1/lib64" "$1/nvvm/libdevice" # CMake knows a toolkit by the last
    compile_runtime "$2"
    printf -v words 'R"word(%s)word", ' "${report_command[@]}" "$reporter"
    echo "extern const char* const cuda_labs_command[3] = {$words};" |
        "${cxx[@]}" -fPIC -x c++ -c - -o "$work/command.o"
    "${AR:-ar}" rcs "$1/lib64/libcuda_host.a" "$work/runtime.o" "$work/command.o"
    for name in cudart cudart_static cuda cudadevrt; do
        # A linker script, so that a bare -lcudart anywhere on the line brings all that is needed.
        echo "EXTERN(_Z16cudaGetLastErrorv) SEARCH_DIR(\"$1/lib64\") INPUT(-lcuda_host -lpthread)" >"$1/lib64/lib$name.a"
        [[ $OSTYPE != darwin* ]] || cp "$1/lib64/libcuda_host.a" "$1/lib64/lib$name.a"
    done
    # Builds link with these out of habit. A program that really uses one is stopped at its header.
    for name in cublas cublasLt cufft curand cusolver cusparse culibos nvrtc nvToolsExt; do
        echo '!<arch>' >"$1/lib64/lib$name.a"
    done
    ln -s lib64 "$1/lib"
    cp -R "$host/include" "$1/include"
    printf '#!/usr/bin/env bash\nexec %q %s "$@"\n' "$driver_path" "${sanitize:+--sanitize}${check:+--$reporter}" >"$1/bin/nvcc"
    chmod -R u+w,go+rX "$1"
    chmod +x "$1/bin/nvcc"
}

# Sets cuda_root. Builders that race each work in a directory of their own, and the first link wins.
find_cuda_root() {
    local cache=${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}/cuda-labs/nvcc-cpu key
    [[ $cache == /* ]] || cache=$PWD/$cache
    key=$(runtime_key)
    cuda_root=$cache/$(digest <<<"$root $key $reporter")
    [[ ! -f $cuda_root/lib64/libcuda_host.a ]] || return 0
    if mkdir -p "$cache" 2>/dev/null && staging=$(mktemp -d "$cuda_root.XXXXXX" 2>/dev/null); then
        build_cuda_root "$staging" "$cache-objects/$key.o"
        [[ ! -L $cuda_root || -f $cuda_root/lib64/libcuda_host.a ]] || rm -f "$cuda_root" # half deleted
        if ln -sn "${staging##*/}" "$cuda_root" 2>/dev/null; then staging=''; fi
    elif [[ $mode == cuda-root || $verbose ]]; then
        cannot "cannot write to $cache: set XDG_CACHE_HOME to another directory"
    else
        [[ -f $cache-objects/$key.o ]] ||
            say "note: cannot write to $cache, so each link builds the runtime again: set XDG_CACHE_HOME to another directory"
        cuda_root=$work
        build_cuda_root "$work" "$cache-objects/$key.o"
    fi
}

# For -v. CMake learns from these lines of nvcc's where the toolkit is, and how to link with it.
describe_toolkit() {
    local word driver libraries
    find_cuda_root
    for word in "${cxx[@]}"; do [[ $word == -* ]] || driver=$word; done # not a launcher such as ccache
    libraries="\"-L$cuda_root/lib64\""
    printf '#$ %s\n' "TOP=$cuda_root" "PATH=$PATH" "INCLUDES=\"-I$cuda_root/include\"" "LIBRARIES=$libraries" \
        "nvcc-cpu -arch compute_80" "\"$(type -P "$driver")\" $libraries -lcudadevrt -lcudart_static -lrt -lpthread -ldl" >&2
}

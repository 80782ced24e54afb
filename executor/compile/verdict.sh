# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: how a build ends, and whose fault that is.

readonly MISTAKE=1 MACHINE=2 NEEDS_GPU=3
work='' staging='' verdict=''
source='' lack='' nvcc_status='' nvcc_error='' # of the source in hand

say() { printf 'nvcc-cpu: %s\n' "$*" >&2; }
finish() { verdict=$1 && exit "$1"; }
die() { say "$*" && finish $MISTAKE; }
cannot() { say "$*" && lack=$* && finish $MACHINE; }
needs_gpu() { say "needs a real GPU: $*" && lack=${lack:-$*} && finish $NEEDS_GPU; }

clean_up() { rm -rf ${work:+"$work"} ${staging:+"$staging"}; }

# A full disk fails a step in any way at all, and swallows its message, so every failure is followed by a test for it.
on_exit() {
    local status=$? trouble
    set +e
    if ((status > 0 && status < 128)); then
        if [[ $work ]] && ! trouble=$(trap '' XFSZ && head -c 4194304 /dev/zero 2>&1 >"$work/room"); then
            lack="no room to build in ${TMPDIR:-/tmp} (${trouble##*: }): free some, or set TMPDIR to another directory"
            verdict=$MACHINE
            say "$lack"
        elif [[ ! $verdict ]]; then
            lack='a step of the build failed, through no fault of the source'
            verdict=$MACHINE
            say "$lack"
        fi
        [[ $verdict == "$MISTAKE" && ! $source ]] || log_build "$verdict"
    fi
    clean_up
    exit "${verdict:-$status}"
}
trap on_exit EXIT

is_cmake_probe() { [[ $source == ?(*/)CMakeCUDACompiler*.cu || $source == */CMakeFiles/* ]]; }

# log_build STATUS: a line of facts for the grader, as docs/host-executor.md describes it.
log_build() {
    [[ ${CUDA_LABS_BUILD_LOG:-} ]] || return 0
    [[ $1 != "$MACHINE" ]] && is_cmake_probe && return
    local fields=("$source" "$1" "$nvcc_status" "$nvcc_error" "$lack")
    printf '%s\t%s\t%s\t%s\t%s\n' "${fields[@]//[$'\t\r\n']/ }" >>"$CUDA_LABS_BUILD_LOG"
}

# ask_nvcc PHASE: sets nvcc_status and nvcc_error. Both stay empty unless there is a real nvcc that can judge the source.
ask_nvcc() {
    local nvcc=${CUDA_LABS_REAL_NVCC:-} option status=0
    if [[ ! $nvcc ]]; then
        nvcc=$(find_part nvcc) && [[ $("$nvcc" --version 2>&1) != nvcc-cpu* ]] || return 0
    fi
    local command=(env LC_ALL=C "TMPDIR=$work" "$nvcc" "$1" -w -rdc=true -allow-unsupported-compiler -o "$work/by-nvcc")
    [[ $kind == c ]] || command+=("$standard")
    [[ $kind != cu ]] || command+=(-x cu "-arch=compute_$architecture" "${for_nvcc[@]}")
    for option in "${compiler[@]}"; do [[ $option == *,* ]] || command+=(-Xcompiler "$option"); done
    "${command[@]}" "${preprocessor[@]}" "${toolkits[@]}" "$source" &>"$work/nvcc-log" || status=$?
    if ((status != 0)); then
        ! lacking header "$(missing_headers "$work/nvcc-log")" >/dev/null || return 0 # this toolkit lacks it too
        : >"$work/empty.$kind"
        "${command[@]}" "$work/empty.$kind" &>/dev/null || return 0 # it rejects everything
        nvcc_error=$(grep -m1 -E 'error|fatal' "$work/nvcc-log") || true
    fi
    nvcc_status=$status
}

# After a failed compilation. The table cannot know all of CUDA, nor see a mistake behind a missing header,
# so an installed nvcc has the last word.
stop_failed() {
    stop_if_wide "$source"
    ask_nvcc -c
    if [[ $lack && ${nvcc_status:-0} == 0 ]]; then
        needs_gpu "$source uses $lack, which the host executor lacks"
    elif [[ $lack ]]; then
        cat "$work/nvcc-log" >&2
    elif [[ $nvcc_status == 0 ]]; then
        needs_gpu "$source: nvcc accepts it, and the host executor does not: $(grep -m1 -F error "$work/log")"
    else
        cat "$work/log" >&2
    fi
    finish $MISTAKE
}

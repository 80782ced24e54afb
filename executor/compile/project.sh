# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: `nvcc-cpu -- COMMAND` runs a project's own build with the executor as its toolkit.

build_project() {
    local name status=0
    ((${#inputs[@]} == 0)) || die "give either input files, or -- and a command such as \`make -B\`"
    type -P "${project[0]:-}" >/dev/null || die "-- takes a command such as \`make -B\`, and there is no '${project[0]:-}'"
    find_cuda_root
    # The real toolkit stays in sight, for its Thrust and cuRAND.
    export PATH=$cuda_root/bin:$PATH${CUDA_HOME:+:$CUDA_HOME/bin} CUDACXX=$cuda_root/bin/nvcc CUDA_LABS_CALLED=$work/called
    for name in CUDA_HOME CUDA_PATH CUDA_ROOT; do export "$name=$cuda_root"; done
    # For the host's compiler. CMake would count on these in a later `cmake --build`, and has no need of them.
    if [[ ${project[0]##*/} != cmake ]]; then
        export CPATH=$cuda_root/include${CPATH:+:$CPATH} LIBRARY_PATH=$cuda_root/lib64${LIBRARY_PATH:+:$LIBRARY_PATH}
    fi
    "${project[@]}" || status=$?
    if [[ ! -e $CUDA_LABS_CALLED$sanitize$check ]]; then
        say "warning: this build compiled nothing as asked. If it was up to date, use \`make -B\`, or a new directory for CMake."
        say "If it names a compiler of its own, set that variable to plain nvcc, as in \`make -B NVCC=nvcc\`."
    fi
    trap clean_up EXIT # a failure is the project's, and has had its message
    exit $status
}

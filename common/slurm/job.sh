# shellcheck shell=bash
# The body of every submit.sh, which sets these and then sources this file with its own arguments:
#   directory   the assignment's directory
#   program     its executable; without one, the job is `make demo`, whose programs check themselves
#   modules     what to load, on a machine that has modules
#   starter     set in a starter, whose job always runs the student's code
#   full_size   optional: a function that runs the course's cases that are too large for a CPU

stop() {
    echo "submit.sh: $2" >&2
    exit "$1"
}

usage() {
    cat <<END
usage: sbatch [-A ACCOUNT] [-p PARTITION] submit.sh [sweep] [SETTING=VALUE...]
       bash submit.sh [sweep] [SETTING=VALUE...]

Builds the program, runs its cases, and fails if a result differs. With \`sweep\`, runs \`make sweep\` instead.
  SRC=DIR          your own code in place of ours, as in a starter; its cases are run by \`make review\`
  DATA=DIR         the course's own files, in place of our stand-ins
  DEVICE=cpu       run the kernels on the CPU
  MODULES="A B"    the modules to load, in place of: ${modules:?}
Other settings (ARCH=80, REPEATS=3) go to make.
END
}

read_arguments() {
    task=cases settings=()
    local word
    for word; do
        case $word in
            sweep) task=sweep ;;
            --help) usage && exit 0 ;;
            DATA=* | SRC=* | RESULTS=* | DEVICE=* | MODULES=* | PYTHON=* | VARIANT=*) export "${word?}" ;;
            [A-Z]*=*) settings+=("$word") ;;
            *) usage >&2 && stop 2 "unknown argument '$word' (Slurm's options go before submit.sh)" ;;
        esac
    done
    [[ ${DEVICE:-auto} =~ ^(auto|gpu|cpu)$ ]] || stop 2 "DEVICE must be auto, gpu or cpu, not '$DEVICE'"
    [[ $task != sweep || -n ${program:-} ]] || stop 2 "this assignment has no sweep"
    [[ -z ${SRC:-}${starter:-} || $task == sweep ]] || task=review
    [[ -z ${DATA:-} || -d $DATA ]] || stop 2 "DATA=$DATA is not a directory"
    [[ -z ${DEVICE:-} ]] || export CUDA_LABS_DEVICE=$DEVICE
}

# Paths are meant from where the job was submitted.
enter_directory() {
    local name
    if [[ ! ${directory:?} -ef . ]]; then
        for name in DATA SRC RESULTS; do
            [[ -z ${!name:-} || ${!name} == [/~]* ]] || export "$name=$PWD/${!name}"
        done
    fi
    cd -P "$directory" || exit
}

load_modules() {
    # A batch shell is no login shell, so it may not have the `module` function yet.
    # shellcheck source=/dev/null
    if ! command -v module >/dev/null && [[ -f ${MODULESHOME:-}/init/bash ]]; then source "$MODULESHOME/init/bash"; fi
    command -v module >/dev/null || return 0
    local name
    for name in ${MODULES-$modules}; do
        module load "$name" || echo "submit.sh: going on without the module $name; MODULES= names others" >&2
    done
    # The courses' clusters come with a compiler and a Python that are too old.
    if [[ -z ${CXX:-} && $(g++ -dumpversion 2>/dev/null) =~ ^([0-8](\.|$)|$) ]]; then module load gcc; fi
    if [[ $task != cases && -z ${PYTHON:-} ]] && ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 9))'; then
        module load python
    fi
}

# Jobs of different assignments share build/, so they take turns. Some cluster file systems have no locks.
build() {
    mkdir -p ../build
    {
        flock 9 2>/dev/null
        make -s -j"${SLURM_CPUS_PER_TASK:-2}" "${settings[@]}" "$@" 9>&-
    } 9>../build/job.lock || stop 1 "the build failed"
}

run_cases() {
    local options=(--show) log status
    if [[ ! -f reference/course-cases.tsv ]]; then
        [[ -z ${DATA:-} ]] || echo "This course publishes no files, so DATA is not used."
    elif [[ -n ${DATA:-} ]]; then
        echo "Running on the course's files in $DATA."
        options+=(--data "$DATA" --oracle "./$program")
    else
        echo "Running on our stand-ins for the course's files; DATA=DIR supplies the real ones."
    fi
    log=$(mktemp)
    ../scripts/run-cases "${options[@]}" "./$program" | tee "$log"
    status=${PIPESTATUS[0]}
    if ((status == 0)) && grep -q '^0 passed' "$log"; then status=none; fi
    rm -f "$log"
    [[ $status != none ]] || stop 1 "none of the course's files is in ${DATA:-}"
    ((status == 0)) || stop 1 "a case failed"
}

run_full_size() {
    declare -F full_size >/dev/null || return 0
    if [[ ${CUDA_LABS_DEVICE:-} != cpu ]] && "$which_gpu" >/dev/null; then
        full_size || stop 1 "a case at the course's size failed"
    else
        echo "The cases at the course's sizes were left out: they need a GPU."
    fi
}

read_arguments "$@"
enter_directory
load_modules
[[ -z ${SRC:-}${starter:-} ]] || exec make -s "${settings[@]}" "$task"
which_gpu=../build/${VARIANT:-release}/${PWD##*/}/which-gpu
build all "$which_gpu"
if [[ $task == sweep ]]; then
    exec make -s "${settings[@]}" sweep
elif [[ -n ${program:-} ]]; then
    run_cases
    run_full_size
else
    make -s "${settings[@]}" demo || stop 1 "a program failed"
fi

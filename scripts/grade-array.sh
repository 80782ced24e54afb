#!/usr/bin/env bash
#SBATCH -J grade
#SBATCH -p gpu
#SBATCH --gres=gpu:a100_1g.5gb
#SBATCH --array=1-8
#SBATCH -t 30
#SBATCH --mem=8G
#SBATCH -o slurm-%A_%a.out
#
# Grades a class as a job array. Each task takes a share, and the last to end writes the gradebook.
#
# usage: sbatch [-A ACCOUNT] [--array=1-N] scripts/grade-array.sh ASSIGNMENT SUBMISSION... --csv FILE
#
# The arguments are those of `grade`. Submit it again to finish what a time limit cut short.
# MODULES="A B" in the environment names the modules to load, in place of: cuda opencv
set -o pipefail

stop() {
    echo "grade-array.sh: $1" >&2
    exit 2
}

if [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
    sed -n '/^# Grades/,/^set /s/^# \?//p' "$0" >&2
    exit 2
fi

# A batch shell is no login shell, so it may not have the `module` function yet.
# shellcheck source=/dev/null
if ! command -v module >/dev/null && [[ -f ${MODULESHOME:-}/init/bash ]]; then source "$MODULESHOME/init/bash"; fi
if command -v module >/dev/null; then
    for name in ${MODULES-cuda opencv}; do module load "$name"; done
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 9))' || module load python
fi

# Slurm runs a copy of this file, but it remembers where the original is.
original=$(scontrol show job "$SLURM_JOB_ID" 2>/dev/null | sed -n 's/^ *Command=\(.*\)grade-array\.sh.*/\1/p;T;q')
for tools in "${original}cuda-labs" scripts/cuda-labs "$(command -v cuda-labs)" ''; do
    [[ $tools != */* || ! -x $tools ]] || break
done
[[ -n $tools ]] || stop "cannot find CUDA Labs: submit from its top directory, or put its scripts/ on PATH"

first=${SLURM_ARRAY_TASK_MIN:?} step=${SLURM_ARRAY_TASK_STEP:-1}
if (((SLURM_ARRAY_TASK_MAX - first) / step + 1 != SLURM_ARRAY_TASK_COUNT)); then
    stop "--array must be one range, such as 1-8"
fi
exec "$tools" grade --part "$(((SLURM_ARRAY_TASK_ID - first) / step + 1))/$SLURM_ARRAY_TASK_COUNT" "$@"

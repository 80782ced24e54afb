#!/bin/bash
#SBATCH -J cuda-basics
#SBATCH -N 1
#SBATCH -n 1
#SBATCH -c 2
#SBATCH --mem=4G
#SBATCH -t 00:10:00
#SBATCH --gres=gpu:1
#
# sbatch submit.sh          build and run the four programs, each of which checks itself
# Slurm's options go first (sbatch -A ACCOUNT -p PARTITION submit.sh); `bash submit.sh --help` lists ours.

modules="cuda"

# Slurm runs a copy of this file, so there only the working directory leads to the project.
for directory in "$(dirname "$0")"/../cuda-basics ../cuda-basics ./cuda-basics; do
    if [[ -f $directory/../common/slurm/job.sh ]]; then
        # shellcheck source=common/slurm/job.sh
        source "$directory/../common/slurm/job.sh"
        exit
    fi
done
echo "submit.sh: submit it from the directory cuda-basics, not from $PWD" >&2
exit 2

#!/bin/bash
#SBATCH -J video-effect
#SBATCH -N 1
#SBATCH -n 1
#SBATCH -c 4
#SBATCH --mem=8G
#SBATCH -t 00:15:00
#SBATCH -p gpu
#SBATCH --gres=gpu:a100_1g.5gb
#
# sbatch submit.sh          build, run the course's cases and compare
# sbatch submit.sh sweep    measure for the report
# Slurm's options go first (sbatch -A ACCOUNT -p PARTITION submit.sh); `bash submit.sh --help` lists ours.

modules="cuda opencv"
program=video-effect

# Slurm runs a copy of this file, so there only the working directory leads to the project.
for directory in "$(dirname "$0")"/../video-effect ../video-effect ./video-effect; do
    if [[ -f $directory/../common/slurm/job.sh ]]; then
        # shellcheck source=common/slurm/job.sh
        source "$directory/../common/slurm/job.sh"
        exit
    fi
done
echo "submit.sh: submit it from the directory video-effect, not from $PWD" >&2
exit 2

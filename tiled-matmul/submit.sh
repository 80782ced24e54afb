#!/bin/bash
#SBATCH -J tiled-matmul
#SBATCH -N 1
#SBATCH -n 1
#SBATCH -c 4
#SBATCH --mem=4G
#SBATCH -t 00:30:00
#SBATCH -p a100
#SBATCH --gres=gpu:1
#
# sbatch submit.sh          build, run the course's cases and compare
# sbatch submit.sh sweep    measure for the report
# Slurm's options go first (sbatch -A ACCOUNT -p PARTITION submit.sh); `bash submit.sh --help` lists ours.

modules="cuda"
program=tiled-matmul
full_size() { ./tiled-matmul --table; }

# Slurm runs a copy of this file, so there only the working directory leads to the project.
for directory in "$(dirname "$0")"/../tiled-matmul ../tiled-matmul ./tiled-matmul; do
    if [[ -f $directory/../common/slurm/job.sh ]]; then
        # shellcheck source=common/slurm/job.sh
        source "$directory/../common/slurm/job.sh"
        exit
    fi
done
echo "submit.sh: submit it from the directory tiled-matmul, not from $PWD" >&2
exit 2

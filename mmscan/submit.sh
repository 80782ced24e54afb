#!/bin/bash
#SBATCH -J mmscan
#SBATCH -N 1
#SBATCH -n 1
#SBATCH -c 4
#SBATCH --mem=16G
#SBATCH -t 01:30:00
#SBATCH --gres=gpu:1
#
# sbatch submit.sh          build, run the course's cases and compare
# sbatch submit.sh sweep    measure for the report
# Slurm's options go first (sbatch -A ACCOUNT -p PARTITION submit.sh); `bash submit.sh --help` lists ours.

modules="cuda"
program=MMScanCUDA
full_size() { ./MMScanCUDA 500000 32 --check --random 1 && ./MMScanCUDA 100000 64 --check --random 1; }

# Slurm runs a copy of this file, so there only the working directory leads to the project.
for directory in "$(dirname "$0")"/../mmscan ../mmscan ./mmscan; do
    if [[ -f $directory/../common/slurm/job.sh ]]; then
        # shellcheck source=common/slurm/job.sh
        source "$directory/../common/slurm/job.sh"
        exit
    fi
done
echo "submit.sh: submit it from the directory mmscan, not from $PWD" >&2
exit 2

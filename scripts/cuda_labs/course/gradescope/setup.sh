#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image.
set -euo pipefail
cd "$(dirname "$0")/cuda-labs"

# A zip that was packed again may have lost its modes.
chmod +x scripts/{cuda-labs,nvcc-cpu,setup,where,cuda_labs/handin/unprivileged} executor/compile/rewrite
# Each hand-in runs as a user of its own, who must reach neither our solution nor the expected outputs.
chmod go= .

# On an image whose Python is too old, the setup fails here, and not each submission later.
scripts/cuda-labs --version
command -v g++ >/dev/null || scripts/setup compiler
command -v make >/dev/null || apt-get install -y make
read -ra libraries <<<"@LIBRARIES@"
scripts/setup "${libraries[@]}"

# The host executor's runtime is built now, and not for each submission.
XDG_CACHE_HOME=$PWD/../cache scripts/nvcc-cpu --cuda-root
XDG_CACHE_HOME=$PWD/../cache scripts/nvcc-cpu --check --cuda-root

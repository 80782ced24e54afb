#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image.
set -euo pipefail
cd "$(dirname "$0")/cuda-labs"

# A zip that was packed again may have lost its modes.
grep -rlZ '^#!' scripts executor | xargs -0 chmod +x
# Each hand-in runs as a user of its own, who must reach neither our solution nor the expected outputs.
chmod go= .

# On an image whose Python is too old, the setup fails here, and not each submission later.
scripts/cuda-labs --version
command -v g++ >/dev/null || scripts/setup compiler
for tool in make cmake; do command -v $tool >/dev/null || scripts/setup $tool; done
read -ra libraries <<<"@LIBRARIES@"
scripts/setup "${libraries[@]}"

# The host executor's runtime is built now, and not for each submission.
XDG_CACHE_HOME=$PWD/../cache scripts/nvcc-cpu --cuda-root
XDG_CACHE_HOME=$PWD/../cache scripts/nvcc-cpu --check --cuda-root

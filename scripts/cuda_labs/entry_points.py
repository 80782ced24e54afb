"""The two commands that pip puts on PATH. In a checkout they are the scripts of the same names."""

import os
import signal
import sys

from .assignment import SCRIPTS
from .main import main

# A program from `nvcc-cpu --check` reports through these tools, for which the python3 on PATH may be too old.
os.environ["CUDA_LABS_PYTHON"] = sys.executable


def cuda_labs() -> int:
    return main(sys.argv[1:])


def nvcc_cpu() -> None:
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores these, and would hand that on
        signal.signal(number, signal.SIG_DFL)
    os.execv(SCRIPTS / "nvcc-cpu", ["nvcc-cpu", *sys.argv[1:]])

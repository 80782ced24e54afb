"""The build back end that pyproject.toml names: it packs the files of manifest.txt for pip.

It needs no other package, so the tools also install where no index can be reached, as on many clusters.
The wheel's cuda_labs/ is laid out as the top of a checkout is, so the tools find each other as they do there.
"""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path

from . import manifest
from .assignment import ROOT
from .handin.archives import pack
from .manifest import Files, under

VERSION = (ROOT / "VERSION").read_text().strip()
RELEASE = f"cuda_labs-{VERSION}"

METADATA = f"""\
Metadata-Version: 2.1
Name: cuda-labs
Version: {VERSION}
Summary: Check, profile and grade CUDA programs without a GPU
Requires-Python: >=3.9
"""
WHEEL = """\
Wheel-Version: 1.0
Generator: cuda-labs
Root-Is-Purelib: true
Tag: py3-none-any
"""
ENTRY_POINTS = """\
[console_scripts]
cuda-labs = cuda_labs.entry_points:cuda_labs
nvcc-cpu = cuda_labs.entry_points:nvcc_cpu
"""
TO_THE_MODULES = b'\n\n__path__ = [f"{__path__[0]}/scripts/cuda_labs"]\n'


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    tools = manifest.tools()
    files = under("cuda_labs", tools)
    files["cuda_labs/__init__.py"] = tools["scripts/cuda_labs/__init__.py"] + TO_THE_MODULES
    files[f"{RELEASE}.data/scripts/grade-array.sh"] = tools["scripts/grade-array.sh"]
    for name, text in ("METADATA", METADATA), ("WHEEL", WHEEL), ("entry_points.txt", ENTRY_POINTS):
        files[f"{RELEASE}.dist-info/{name}"] = text.encode()
    record = f"{RELEASE}.dist-info/RECORD"
    files[record] = f"{_record(files)}{record},,\n".encode()
    return _write(Path(wheel_directory, f"{RELEASE}-py3-none-any.whl"), pack(".zip", "", files))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    files = manifest.tools()
    files |= {"pyproject.toml": (ROOT / "pyproject.toml").read_bytes(), "PKG-INFO": METADATA.encode()}
    return _write(Path(sdist_directory, f"{RELEASE}.tar.gz"), pack(".tar.gz", RELEASE, files))


def _record(files: Files) -> str:
    lines = []
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        lines.append(f"{name},sha256={digest},{len(content)}\n")
    return "".join(lines)


def _write(path: Path, content: bytes) -> str:
    path.write_bytes(content)
    return path.name

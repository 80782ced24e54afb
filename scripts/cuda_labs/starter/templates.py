"""The parts of every starter, from common/starter/."""

from __future__ import annotations

from ..assignment import ROOT

INCLUDE_LINE = b"\n-include tools/starter.mk  # make review and its kin, and the CPU where there is no GPU\n"


def template(file: str, **values: str) -> bytes:
    """With each value in place of its @NAME@."""
    text = (ROOT / "common" / "starter" / file).read_text(encoding="utf-8")
    for name, value in values.items():
        text = text.replace(f"@{name.upper()}@", value)
    return text.encode()


def with_cards(makefile: bytes) -> bytes:
    """Defines ARCHS after the line that names the compiler."""
    line = b"CUDA = nvcc\n"
    return makefile.replace(line, line + (ROOT / "common" / "make" / "handin-cards.mk").read_bytes(), 1)

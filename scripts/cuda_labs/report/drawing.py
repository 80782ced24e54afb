"""The way to matplotlib, which is needed only to draw."""

from __future__ import annotations

import sys
from typing import Any

from ..errors import Failure
from ..needs import advice, command_for_library

INK, GREY, RULE, PAPER, WARNING = "#1a1a1a", "#5c5c5c", "#d4d4d4", "#f4f4f2", "#b3261e"
LINK = "#1a56a0"


def require_matplotlib() -> None:
    try:
        import matplotlib
    except ImportError:
        how = advice(command_for_library("matplotlib"))
        raise Failure(
            f"drawing needs matplotlib, which {sys.executable} lacks; make's PYTHON= names another.\n{how}"
        ) from None
    # A user's matplotlibrc may ask for TeX or a dark theme. Font type 42 keeps the PDF's text searchable.
    matplotlib.rcdefaults()
    matplotlib.rcParams.update({"pdf.fonttype": 42, "font.size": 8.5, "text.color": INK})


def new_figure(width: float, height: float) -> Any:
    """The size is in points."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width / 72, height / 72))


def literal(text: str) -> str:
    """matplotlib would set what stands between two dollar signs as a formula."""
    return text.replace("$", r"\$")

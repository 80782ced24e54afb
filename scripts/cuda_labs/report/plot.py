"""Time against the first parameter: a panel for each problem, a line for each value of the second."""

from __future__ import annotations

import io
import math
from typing import Any

from ..sweep.findings import CPU_LABEL, Findings, fastest, figure
from ..sweep.results import Timing
from .drawing import GREY, INK, RULE, WARNING, literal, new_figure, require_matplotlib

# Colour and marker both tell the lines apart, so the plot also works in grey and for the colour-blind.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
MARKERS = "os^Dv<"

# In points.
PANEL_HEIGHT = 215
LEFT, RIGHT, ABOVE, BELOW = 50, 8, 22, 38
FOOTNOTE, LEGEND = 14, 14


def plot_height(findings: Findings) -> float:
    legend = LEGEND if len(findings.plan.parameters) > 1 else 0
    return PANEL_HEIGHT * math.ceil(len(findings.problems) / 2) + legend + FOOTNOTE


def plot_png(title: str, findings: Findings) -> bytes:
    require_matplotlib()
    width, height, margin = 520, plot_height(findings), 12
    canvas = new_figure(width + 2 * margin, height + 2 * margin + 20)
    canvas.suptitle(literal(title), fontsize=12, fontweight="bold", y=1 - margin / (height + 44))
    draw_plot(canvas, (margin, margin, width), findings)
    content = io.BytesIO()
    canvas.savefig(content, dpi=160, format="png")
    return content.getvalue()


def draw_plot(canvas: Any, place: tuple[float, float, float], findings: Findings) -> None:
    """`place` is the left edge, the bottom edge and the width, in points."""
    left, bottom, width = place
    page_width, page_height = canvas.get_size_inches() * 72
    panel_width = width / min(len(findings.problems), 2)
    lines = {}
    for index, (problem, rows) in enumerate(findings.problems.items()):
        x = left + index % 2 * panel_width + LEFT
        y = bottom + plot_height(findings) - (index // 2 + 1) * PANEL_HEIGHT + BELOW
        size = (panel_width - LEFT - RIGHT) / page_width, (PANEL_HEIGHT - ABOVE - BELOW) / page_height
        axes = canvas.add_axes((x / page_width, y / page_height, *size))
        axes.set_title(literal(problem), fontsize=9.5)
        _draw_lines(axes, findings, rows)
        _label_axes(axes, findings, rows)
        lines.update({label: line for line, label in zip(*axes.get_legend_handles_labels())})
    middle = (left + width / 2) / page_width
    if lines:
        anchor = middle, (bottom + FOOTNOTE + LEGEND / 2) / page_height
        canvas.legend(lines.values(), lines, loc="center", bbox_to_anchor=anchor, ncol=8, frameon=False)
    where = CPU_LABEL if findings.on_cpu else findings.card
    canvas.text(
        middle,
        (bottom + 3) / page_height,
        literal(f"{where}. Points are medians, bars span the runs, and the ring marks the best."),
        ha="center",
        fontsize=7.5,
        color=WARNING if findings.on_cpu else GREY,
    )


def _draw_lines(axes: Any, findings: Findings, rows: list[Timing]) -> None:
    other_names = list(findings.plan.parameters)[1:]
    # Taken from all panels, so that a value has the same colour in each.
    for index, others in enumerate(sorted({row.shape[1:] for row in findings.timed})):
        line = [row for row in rows if row.shape[1:] == others]
        if line:
            axes.errorbar(
                [row.shape[0] for row in line],
                [row.median for row in line],
                [[row.median - row.ms["min"] for row in line], [row.ms["max"] - row.median for row in line]],
                label=", ".join(f"{name} = {value}" for name, value in zip(other_names, others)),
                color=COLOURS[index % len(COLOURS)],
                marker=MARKERS[index % len(MARKERS)],
                markersize=4,
                linewidth=1.4,
                elinewidth=0.8,
                capsize=2,
            )
    best = fastest(rows)
    axes.plot(best.shape[0], best.median, "o", markersize=11, markerfacecolor="none", color=INK)


def _label_axes(axes: Any, findings: Findings, rows: list[Timing]) -> None:
    from matplotlib import ticker

    name, meaning = next(iter(findings.plan.parameters.items()))
    values = sorted({row.shape[0] for row in rows})
    if values[-1] > 32 * values[0]:
        axes.set_xscale("log")
    axes.xaxis.set_major_locator(ticker.FixedLocator(values))
    axes.xaxis.set_major_formatter(ticker.FixedFormatter([str(value) for value in values]))
    axes.set_xlabel(literal(meaning if name in meaning.split() else f"{name}: {meaning}"))
    axes.margins(x=0.06, y=0.12)

    least, most = min(row.ms["min"] for row in rows), max(row.ms["max"] for row in rows)
    logarithmic = least > 0 and most > 10 * least
    if logarithmic:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if most < 1000 * least else (1,)))
    else:
        axes.set_ylim(0, most * 1.12)
    axes.yaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: _tick(value)))
    axes.set_ylabel("kernel time (ms, log scale)" if logarithmic else "kernel time (ms)")
    axes.minorticks_off()
    axes.grid(color=RULE, linewidth=0.5)
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)


def _tick(value: float) -> str:
    text = figure(value)
    return text.rstrip("0").rstrip(".") if "." in text else text

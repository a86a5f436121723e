"""The report's figures."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .summary import Cell, Summary, text, title

MOST_PANELS, MOST_LINES, MOST_HEAT_CELLS = 12, 10, 30
# Names from users must stay text, not become formulas.
STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "svg.hashsalt": "spilab"}


def _is_numeric(summary: Summary, axis: str) -> bool:
    return all(type(cell[axis]) in (int, float) for cell in summary.cells)


def _horizontal_axis(summary: Summary) -> str:
    rates = [axis for axis in summary.axes if axis in ("sampling_rate", "measurements")]
    return (rates or [axis for axis in summary.axes if _is_numeric(summary, axis)] or summary.axes)[0]


def series(summary: Summary) -> tuple[str, dict[str, list[Cell]]]:
    """The horizontal axis, and the cells along it for each combination of the other axes."""
    x_axis = _horizontal_axis(summary)
    places = {level: place for place, level in enumerate(_levels(summary, x_axis))}
    cells = sorted(summary.cells, key=lambda cell: places[cell[x_axis]])
    return x_axis, _grouped(summary, cells, [axis for axis in summary.axes if axis != x_axis])


def _levels(summary: Summary, axis: str) -> list:
    values = list(dict.fromkeys(cell[axis] for cell in summary.cells))
    return sorted(values) if _is_numeric(summary, axis) else values


def _grouped(summary: Summary, cells: list[Cell], axes: list[str]) -> dict[str, list[Cell]]:
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(summary.label(cell, axes), []).append(cell)
    return groups


def curves(summary: Summary) -> Figure:
    """The metric against the sampling rate (or the first numeric axis), a line for each turbulence level."""
    x_axis = _horizontal_axis(summary)
    others = sorted((axis for axis in summary.axes if axis != x_axis), key=lambda axis: axis != "turbulence_layers")
    panels = _grouped(summary, summary.cells, others[1:])
    if len(panels) > MOST_PANELS or len(_grouped(summary, summary.cells, others[:1])) > MOST_LINES:
        panels, others = {"": summary.cells}, []
    levels, numeric = _levels(summary, x_axis), _is_numeric(summary, x_axis)
    logarithmic = numeric and levels[0] > 0 and levels[-1] > 5 * levels[0]
    # Levels such as 0, 10 and 100 read best evenly spaced.
    by_value = numeric and (logarithmic or len(levels) > 8)
    columns = min(3, len(panels))
    rows = -(-len(panels) // columns)
    figure = Figure((1.6 + 4 * columns, 3.7 * rows + 1.2 * (not numeric)), layout="constrained")
    plots = figure.subplots(rows, columns, sharey=True, squeeze=False).flatten()
    for plot, (name, cells) in zip(plots, panels.items(), strict=False):
        lines = _grouped(summary, sorted(cells, key=lambda cell: levels.index(cell[x_axis])), others[:1])
        handles = []
        for line in lines.values():
            x = [cell[x_axis] if by_value else levels.index(cell[x_axis]) for cell in line]
            y = [summary.scaled(cell.mean) for cell in line]
            errors = [
                [summary.scaled(abs(cell.mean - end)) for end in cell.interval or [cell.mean] * 2] for cell in line
            ]
            joined = numeric and len(others) == len(summary.axes[1:])
            handles.append(plot.errorbar(x, y, np.transpose(errors), fmt="o-" if joined else "o", capsize=3))
        if logarithmic:
            plot.set_xscale("log")
            plot.minorticks_off()
        if len(levels) <= 8 or not numeric:
            slant = {} if numeric else {"rotation": 30, "ha": "right"}
            plot.set_xticks(levels if by_value else range(len(levels)), [text(x_axis, v) for v in levels], **slant)
        else:
            plot.xaxis.set_major_formatter("{x:g}")
        plot.set(title=name, xlabel=title(x_axis), ylabel=summary.metric_title)
        plot.grid(alpha=0.25)
        if others:
            plot.legend(handles, list(lines), frameon=False)
    for plot in plots[len(panels) :]:
        plot.remove()
    return figure


def heat_map(summary: Summary) -> Figure | None:
    x_axis = _horizontal_axis(summary)
    others = [axis for axis in summary.axes if axis != x_axis]
    levels, rows = _levels(summary, x_axis), _grouped(summary, summary.cells, others)
    if not others or max(len(levels), len(rows)) > MOST_HEAT_CELLS:
        return None
    figure = Figure((max(5.6, 3 + 0.7 * len(levels)), max(3.7, 1 + 0.4 * len(rows))), layout="constrained")
    plot = figure.subplots()
    values = np.full((len(rows), len(levels)), np.nan)
    for row, cells in enumerate(rows.values()):
        for cell in cells:
            values[row, levels.index(cell[x_axis])] = cell.mean
    image = plot.imshow(summary.scaled(1) * values, aspect="auto")
    for row, column in np.argwhere(np.isfinite(values)):
        dark = values[row, column] - np.nanmin(values) <= 0.6 * (np.nanmax(values) - np.nanmin(values))
        plot.text(
            column, row, summary.number(values[row, column]), ha="center", va="center", color="w" if dark else "k"
        )
    plot.set_xticks(range(len(levels)), [text(x_axis, value) for value in levels])
    plot.set_yticks(range(len(rows)), list(rows))
    plot.set_xlabel(title(x_axis))
    figure.colorbar(image, label=summary.metric_title)
    return figure


def precision_recall(curves: dict[str, np.ndarray]) -> Figure:
    """A line for each method's (precision, recall) at all thresholds."""
    figure = Figure((4.4, 3), layout="constrained")
    plot = figure.subplots()
    for name, (precision, recall) in curves.items():
        plot.plot(recall[recall > 0], precision[recall > 0], label=name.replace("_", " "))
    plot.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1))
    plot.legend(frameon=False)
    return figure


def confusion_matrix(counts: np.ndarray, classes: list[str]) -> Figure:
    """Each row is a true class, shaded by the share of it that got each answer."""
    side = min(8, 2.2 + 0.16 * len(classes))
    figure = Figure((side + 0.4, side), layout="constrained")
    plot = figure.subplots()
    shares = counts / counts.sum(1, keepdims=True).clip(min=1)
    plot.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(classes) <= 50:
        plot.set_xticks(range(len(classes)), classes, rotation=90, fontsize=7)
        plot.set_yticks(range(len(classes)), classes, fontsize=7)
    for row, column in np.argwhere(counts > 0) if len(classes) <= 25 else []:
        colour = "w" if shares[row, column] > 0.5 else "k"
        plot.text(column, row, str(counts[row, column]), ha="center", va="center", fontsize=6, color=colour)
    plot.set(xlabel="answer", ylabel="true class")
    return figure

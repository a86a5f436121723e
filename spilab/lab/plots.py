"""Plots of readings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from .faults import Fault

if TYPE_CHECKING:
    from .streaming import Event

MOST_DRAWN = 2000  # points


def stream_figure(
    readings: ArrayLike, events: Sequence["Event"], truth: Sequence[tuple[float, str]] = (), width_in: float = 10
) -> Figure:
    """The trace with each event shaded and labelled above; `truth` puts (reading index, label) pairs below."""
    trace = np.asarray(readings)
    figure = Figure((width_in, 2.6), layout="constrained")
    plot = figure.subplots()
    plot.plot(trace, linewidth=0.4)
    style: dict[str, Any] = {
        "ha": "center",
        "transform": plot.get_xaxis_transform(),
        "parse_math": False,
        "fontsize": 8,
    }
    for event in (event for event in events if event.end <= len(trace)):
        plot.axvspan(event.start, event.end, color="C1", alpha=0.25, linewidth=0)
        plot.text((event.start + event.end) / 2, 1.02, f"{event.label}\n{event.share:.0%}", va="bottom", **style)
    for index, label in (pair for pair in truth if pair[0] < len(trace)):
        plot.text(index, 0.02, f"true {label}", va="bottom", **style)
    plot.margins(x=0, y=0.15)
    plot.set(xlabel="exposure", ylabel="reading")
    return figure


def check_figure(readings: np.ndarray, levels: np.ndarray | None, faults: Sequence[Fault], title: str) -> Figure:
    """All readings with the faulty ones marked, the first few, and the pair sums if there are any."""
    figure = Figure((10, 5.6))
    figure.subplots_adjust(0.08, 0.09, 0.98, 0.9, 0.2, 0.35)
    plots = figure.subplot_mosaic("aa;bc" if levels is not None else "aa;bb")
    step = -(-len(readings) // MOST_DRAWN)  # the envelope of a long trace looks the same, and draws quickly
    blocks = np.pad(readings, (0, -len(readings) % step), "edge").reshape(-1, step)
    plots["a"].plot(np.arange(len(blocks)).repeat(2) * step, np.c_[blocks.min(1), blocks.max(1)].ravel(), linewidth=0.5)
    marked = [place for fault in faults for place in fault.readings if 0 <= place < len(readings)][:MOST_DRAWN]
    plots["a"].plot(marked, readings[marked], "r.")
    plots["a"].set(xlabel="reading", ylabel="value")
    plots["b"].plot(readings[:48], ".-")
    plots["b"].set(xlabel="reading (the first ones)", ylabel="value")
    if levels is not None:
        plots["c"].plot(levels, linewidth=0.5)
        plots["c"].set(xlabel="pattern", ylabel="sum of + and - readings")
    found = ", ".join(dict.fromkeys(fault.kind for fault in faults)) or "no fault"
    figure.suptitle(f"{title}: {found}", parse_math=False)
    return figure

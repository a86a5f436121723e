"""Plots of readings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from .streaming import Event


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

"""Figures of one acquisition."""

from matplotlib.figure import Figure
from torch import Tensor

from .analysis import contact_sheet
from .physics import Patterns


def simulation_figure(scene: Tensor, patterns: Patterns, readings: Tensor, estimate: Tensor, title: str) -> Figure:
    """The scene and estimate are (channel, H, W) in [0, 1]; the readings are one trace."""
    figure = Figure((11, 6.4), layout="constrained")
    plots = figure.subplot_mosaic("abc;ddd", height_ratios=[2, 1])
    count = min(16, patterns.count)
    # Spaced geometrically, since the first patterns carry most of the scene.
    shown = [step + round((patterns.count - count + 1) ** (step / max(1, count - 1))) - 1 for step in range(count)]
    frames = (1 + patterns.render(shown)) / 2
    pictures = {
        "scene": contact_sheet(scene[None], 1),
        "patterns, from first to last": contact_sheet(frames.view(len(frames), -1, *patterns.size), 4),
        "reconstruction": contact_sheet(estimate[None], 1),
    }
    for key, (name, picture) in zip("abc", pictures.items(), strict=True):
        plots[key].imshow(picture)
        plots[key].set_title(name)
        plots[key].set_axis_off()
    plots["d"].plot(readings.numpy(), linewidth=0.6)
    plots["d"].set(title="readings", xlabel="exposure", ylabel="light (a white pixel is 1)")
    figure.suptitle(title)
    return figure

"""Images from checked captures, in the readings' unit."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ..physics import Bayer, Patterns
from ..reconstruct import inverse, least_squares
from .sequence import Sequence


class Centred(Patterns):
    """Frames less their mean over those shown, which is what readings with an unknown offset measure."""

    def __init__(self, patterns: Patterns, shown: Tensor) -> None:
        super().__init__(patterns.size, count=patterns.count)
        self.inner, self.shown = patterns, shown

    def centre(self, y: Tensor) -> Tensor:
        return (y - (y * self.shown).sum(2, keepdim=True) / self.shown.sum(2, keepdim=True)) * self.shown

    def project(self, x: Tensor) -> Tensor:
        return self.centre(self.inner(x))

    def backproject(self, y: Tensor) -> Tensor:
        return self.inner.adjoint(self.centre(y))

    def energy(self) -> Tensor:
        return self.inner.energy().mean().expand(self.count)


@torch.no_grad()
def reconstruct_captures(
    captures: np.ndarray, sequence: Sequence, method: Callable[..., Tensor] = inverse, dark: float | None = None
) -> Tensor:
    """(n, channel, H, W). `method` is one of `spilab.reconstruct`, and sees the scene scaled to about 0 to 1."""
    patterns, readings = sequence.patterns, torch.from_numpy(captures)
    measurement = sequence.measurement(readings, dark)
    y, mask = measurement.coefficients, measurement.mask
    assert mask is not None
    known_dark = dark is not None or sequence.references
    if sequence.scheme == "raw" and known_dark and (lit := sequence.evenly_lit(True)):
        floor = readings[:, :1] if dark is None else dark
        y = (y - (readings[:, lit[:1]] - floor)[..., None].float()) * mask
    elif sequence.scheme == "raw" or (sequence.scheme == "direct" and not known_dark):
        if isinstance(patterns, Bayer) or patterns.regions > 1:
            raise ValueError("without a dark frame or --dark, colour and block patterns give no image")
        if patterns.orthogonal and (flat := patterns.flat_index) is not None:
            y = _without_offset(y, mask, flat)
        else:
            patterns = Centred(patterns, mask)
            y = patterns.centre(y)
    rough = least_squares(patterns, y, mask, iterations=100 if method is inverse else 10)
    if method is inverse:
        return rough
    peak = rough.abs().amax((1, 2, 3)).clamp(min=1e-30)[:, None, None]
    return method(patterns, y / peak, mask=mask) * peak[..., None]


def _without_offset(y: Tensor, mask: Tensor, flat: int) -> Tensor:
    """An offset adds the same to every coefficient. Theirs are as often positive as negative, so it is their median."""
    others = mask.clone()
    others[..., flat] = False
    offset = y.where(others, torch.nan).nanmedian(2, keepdim=True).values.nan_to_num()
    return (y - offset) * mask

"""Discrete cosine and sine patterns."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ..numerics import Size
from .orders import Separable


class Sinusoids(Separable):
    """Args:
    size: Side of the pattern grid in pixels, or (height, width).
    rate: Coefficients a pixel.
    count: Number of patterns, instead of `rate`. `quadrant_count(r)` fills the quadrant mask of radius r.
    order: quadrant (by u^2 + v^2), zigzag, or your own list of indices u * width + v.
    """

    def __init__(
        self, size: Size, rate: float | None = None, count: int | None = None, order: str | Sequence[int] = "quadrant"
    ) -> None:
        super().__init__(size, rate, count)
        self.select_named(order, ("quadrant", "zigzag"))


def _unit_peak(functions: Tensor) -> Tensor:
    return functions / functions.abs().amax(1, keepdim=True)


class DCT(Sinusoids):
    """DCT-II patterns, cos(pi u (2 y + 1) / 2 H) cos(pi v (2 x + 1) / 2 W), each scaled to peak 1."""

    def functions(self, side: int, frequencies: Tensor) -> Tensor:
        position = torch.arange(side, dtype=torch.float64) + 0.5
        return _unit_peak((frequencies[:, None] * position * (math.pi / side)).cos())


class DST(Sinusoids):
    """DST-I patterns, sin(pi (u + 1) (y + 1) / (H + 1)) sin(pi (v + 1) (x + 1) / (W + 1)), each scaled to peak 1."""

    def functions(self, side: int, frequencies: Tensor) -> Tensor:
        position = torch.arange(side, dtype=torch.float64) + 1
        return _unit_peak(((frequencies[:, None] + 1) * position * (math.pi / (side + 1))).sin())

    @property
    def flat_index(self) -> None:
        return None

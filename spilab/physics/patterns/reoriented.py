"""Patterns on a modulator that is transposed or mirrored."""

import torch
from torch import Tensor

from .base import Patterns

FLIPS = {None: (), "vertical": (-2,), "horizontal": (-1,), "both": (-2, -1)}


class Reoriented(Patterns):
    """A family as it falls on the scene when the modulator is transposed or mirrored.

    Args:
        patterns: The family.
        transpose: Rows and columns are exchanged.
        flip: Then mirrored: vertical, horizontal or both.
    """

    def __init__(self, patterns: Patterns, transpose: bool = False, flip: str | None = None) -> None:
        if flip not in FLIPS or patterns.regions > 1:
            raise ValueError(f"flip must be vertical, horizontal or both, and the patterns full-field; got {flip!r}")
        super().__init__(patterns.size[:: -1 if transpose else 1], count=patterns.count)  # type: ignore[arg-type]
        self.inner, self.transpose, self.axes, self.orthogonal = patterns, transpose, FLIPS[flip], patterns.orthogonal

    def project(self, x: Tensor) -> Tensor:
        return self.inner(x.flip(self.axes).mT if self.transpose else x.flip(self.axes))

    def backproject(self, y: Tensor) -> Tensor:
        x = self.inner.adjoint(y)
        return torch.flip(x.mT if self.transpose else x, self.axes)

    @property
    def flat_index(self) -> int | None:
        return self.inner.flat_index

    def quadrature(self) -> Tensor:
        return self.inner.quadrature()

    def energy(self) -> Tensor:
        return self.inner.energy()

"""Colour from one detector."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .base import Patterns, derived


class Bayer(Patterns):
    """Multiplies any patterns by an RGGB mosaic, so that each pixel lights one colour.

    RGB scenes give one channel of coefficients; `render` gives (M, 3, H, W).

    Args:
        patterns: The grey patterns. `Bayer(Hadamard(...))` is Hadamard-Bayer illumination.
    """

    def __init__(self, patterns: Patterns) -> None:
        if min(patterns.size) < 2:
            raise ValueError(f"a Bayer mosaic needs a size of at least 2x2; got {patterns.size}")
        super().__init__(patterns.size, count=patterns.count)
        self.grey, self.orthogonal, self.regions = patterns, patterns.orthogonal, patterns.regions

    @derived
    def mosaic(self) -> Tensor:
        """(3, H, W): 1 where a pixel has that colour."""
        colour = (
            torch.arange(self.size[0], device=self.device)[:, None] % 2
            + torch.arange(self.size[1], device=self.device) % 2
        )
        return (colour == torch.arange(3, device=self.device)[:, None, None]).float()

    def _filter(self, x: Tensor) -> Tensor:
        if x.shape[1] != 3:
            raise ValueError(f"Bayer patterns need RGB scenes with 3 channels; got {x.shape[1]}")
        return (x * self.mosaic()).sum(1, keepdim=True)

    def project(self, x: Tensor) -> Tensor:
        return self.grey(self._filter(x))

    def backproject(self, y: Tensor) -> Tensor:
        return self.grey.adjoint(y) * self.mosaic()

    def demosaic(self, x: Tensor) -> Tensor:
        """Fills each colour's missing pixels (batch, 3, H, W) from their neighbours."""
        kernel = torch.tensor([1.0, 2.0, 1.0], dtype=x.dtype, device=x.device)
        kernel, mosaic = torch.outer(kernel, kernel).expand(3, 1, 3, 3), self.mosaic().to(x.dtype)
        filled = F.conv2d(x * mosaic, kernel, padding=1, groups=3) / F.conv2d(mosaic, kernel, padding=1, groups=3)
        return torch.where(mosaic > 0, x, filled)

    def _render(self, indices: Tensor) -> Tensor:
        return self.grey.render(indices)[:, None] * self.mosaic()

    def flux(self, x: Tensor) -> Tensor:
        return self.grey.flux(self._filter(x))

    def support(self, indices: Tensor) -> Tensor:
        return self.grey.support(indices).expand(len(indices), *self.size)[:, None] * self.mosaic()

    @property
    def flat_index(self) -> int | None:
        return self.grey.flat_index

    def quadrature(self) -> Tensor:
        return self.grey.quadrature()

    def energy(self) -> Tensor:
        return self.grey.energy()

    def boundary_length(self) -> Tensor:
        return self.grey.boundary_length()

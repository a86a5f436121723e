"""Fourier patterns."""

import math

import torch
from torch import Tensor

from ..numerics import Size
from .base import derived
from .orders import Basis


class Fourier(Basis):
    """cos(2 pi f . r) and -sin(2 pi f . r) of each frequency, lowest first: the real and imaginary parts of the DFT.

    Conjugate frequencies are left out, and so are the sines that vanish on the grid, so 100% is one pattern a pixel.

    Args:
        size: Side of the pattern grid in pixels, or (height, width).
        rate: Real coefficients a pixel.
        count: Number of real patterns, instead of `rate`.
    """

    def __init__(self, size: Size, rate: float | None = None, count: int | None = None) -> None:
        super().__init__(size, rate, count)
        height, width = self.size
        # An index is a position in rfft2's output, seen as real numbers: (row, column, part).
        row, column, part = torch.unravel_index(
            torch.arange(height * (width // 2 + 1) * 2), (height, width // 2 + 1, 2)
        )
        mirrored = 2 * column % width == 0
        redundant = mirrored & ((row > height // 2) | ((2 * row % height == 0) & (part == 1)))
        radius = (row.minimum(height - row) * width).square() + (column * height).square()
        order = radius.argsort(stable=True)
        self.select(order[~redundant[order]])

    @derived
    def _layout(self) -> tuple[int, Tensor, Tensor, Tensor]:
        """How many columns of the spectrum are in use; each pattern's row, column and part."""
        row, column, part = torch.unravel_index(self.host_indices, (self.size[0], self.size[1] // 2 + 1, 2))
        return int(column.max()) + 1, row.to(self.device), column.to(self.device), part.to(self.device)

    @derived
    def _positions(self) -> Tensor:
        columns, row, column, part = self._layout()
        return (row * columns + column) * 2 + part

    def project(self, x: Tensor) -> Tensor:
        spectrum = torch.fft.fft(torch.fft.rfft(x)[..., : self._layout()[0]], dim=2)
        return torch.view_as_real(spectrum).flatten(2).gather(2, self._positions().expand(*x.shape[:2], -1))

    def backproject(self, y: Tensor) -> Tensor:
        columns, _, column, _ = self._layout()
        # irfft counts every column twice except the two that are their own mirror image.
        y = torch.where(2 * column % self.size[1] == 0, y, y / 2)
        spectrum = y.new_zeros(*y.shape[:2], self.size[0] * columns * 2).scatter(2, self._positions().expand_as(y), y)
        spectrum = torch.view_as_complex(spectrum.unflatten(2, (self.size[0], columns, 2)))
        return torch.fft.irfft(torch.fft.ifft(spectrum, dim=2, norm="forward"), self.size[1], norm="forward")

    def _render(self, indices: Tensor) -> Tensor:
        row, column, part = (values[indices, None, None] for values in self._layout()[1:])
        height, width = self.size
        down, across = torch.arange(height, device=self.device)[:, None], torch.arange(width, device=self.device)
        return (2 * math.pi * (row * down % height / height + column * across % width / width + part / 4)).cos()

    @derived
    def energy(self) -> Tensor:
        _, row, column, _ = self._layout()
        return torch.where((2 * row % self.size[0] == 0) & (2 * column % self.size[1] == 0), 1.0, 0.5) * self.pixels

    @derived
    def quadrature(self) -> Tensor:
        return torch.cat([self._layout()[3][1:] == 1, torch.zeros(1, dtype=torch.bool, device=self.device)])

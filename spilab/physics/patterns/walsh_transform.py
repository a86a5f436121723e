"""A fast Walsh-Hadamard transform that computes little more than the coefficients asked for.

In natural order, coefficient k weighs pixel p by (-1)^popcount(k & p). Where no wanted k has some bit set, pixels that
differ in that bit alone can be summed first, and a smaller transform remains. The cake-cutting hyperbola fits in two
such reductions: a strip of low vertical sequencies, and a strip of low horizontal ones.
"""

import itertools
import math
from typing import Any

import torch
from torch import Tensor

from ..numerics import chunk_length


class _Strip:
    """The coefficients whose indices use only the bits in `mask`."""

    def __init__(self, mask: int, pixels: int, dtype: torch.dtype, device: torch.device) -> None:
        self.kept = [bit for bit in range(pixels.bit_length() - 1) if mask >> bit & 1]
        self.length = 1 << len(self.kept)
        # Each run of unused bits is one sum, over `len(ones)` values that lie `stride` apart.
        self.sums: list[tuple[Tensor, int]] = []
        stride = pixels
        for used, run in itertools.groupby(mask >> bit & 1 for bit in reversed(range(pixels.bit_length() - 1))):
            length = 1 << len(list(run))
            stride //= length
            if not used:
                self.sums.append((torch.ones(1, 1, length, dtype=dtype, device=device), stride))
        stages = math.ceil(len(self.kept) / 4)
        self.factors = [_sylvester((len(self.kept) + i) // stages).to(device, dtype) for i in range(stages)]

    def positions(self, indices: Tensor) -> Tensor:
        return sum(((indices >> bit & 1) << place for place, bit in enumerate(self.kept)), torch.zeros_like(indices))

    def transform(self, x: Tensor) -> Tensor:
        # H is a Kronecker product. Each small product transforms the last digit of the index and moves it to the front.
        n = x.shape[0]
        for factor in self.factors:
            x = torch.bmm(factor.expand(n, -1, -1), x.reshape(n, -1, factor.shape[0]).mT)
        return x.reshape(n, -1)

    def reduce(self, x: Tensor) -> Tensor:
        n = x.shape[0]
        for ones, stride in self.sums:
            length = ones.shape[2]
            x = x.reshape(n, -1, length).mT if stride == 1 else x.reshape(-1, length, stride)
            x = torch.bmm(ones.expand(x.shape[0], -1, -1), x).view(n, -1)
        return x

    def spread(self, x: Tensor, out: Tensor, add: bool) -> None:
        """The transpose of `reduce`, written or added to `out`."""
        steps = [(ones.shape[2], stride) for ones, stride in self.sums] or [(1, self.length)]
        for length, stride in reversed(steps[1:]):
            x = x.reshape(-1, 1, stride).expand(-1, length, -1)
        length, stride = steps[0]
        target, x = out.view(-1, length, stride), x.reshape(-1, 1, stride)
        target.add_(x) if add else target.copy_(x)


class PrunedTransform:
    """The coefficients at natural-order `indices`, and the transpose. Each is the other's gradient."""

    def __init__(
        self,
        indices: Tensor,
        vertical_sequency: Tensor,
        size: tuple[int, int],
        dtype: torch.dtype,
        device: torch.device,
    ) -> None:
        self.size, self.pixels, self.count = size, size[0] * size[1], len(indices)
        groups = _cheapest_split(indices, vertical_sequency, size)
        self.strips = [_Strip(_used_bits(indices[group]), self.pixels, dtype, device) for group in groups]
        self.lengths = [strip.length for strip in self.strips]
        positions = torch.empty_like(indices)
        for group, strip, start in zip(groups, self.strips, itertools.accumulate([0, *self.lengths]), strict=False):
            positions[group] = start + strip.positions(indices[group])
        self.positions = positions.to(device)

    def __call__(self, values: Tensor, transposed: bool) -> Tensor:
        if values.requires_grad and torch.is_grad_enabled():
            return _Linear.apply(values, self, transposed)
        batch, channels = values.shape[:2]
        out = values.new_empty((batch, channels, *self.size) if transposed else (batch, channels, self.count))
        sources = values.reshape(batch * channels, self.count if transposed else self.pixels)
        targets = out.view(batch * channels, self.pixels if transposed else self.count)
        step = self._backward if transposed else self._forward
        length = chunk_length(self.pixels, values.device)
        for start in range(0, batch * channels, length):
            step(sources[start : start + length], targets[start : start + length])
        return out

    def _forward(self, x: Tensor, out: Tensor) -> None:
        spectra = [strip.transform(strip.reduce(x)) for strip in self.strips]
        torch.gather(
            torch.cat(spectra, 1) if len(spectra) > 1 else spectra[0], 1, self.positions.expand_as(out), out=out
        )

    def _backward(self, y: Tensor, out: Tensor) -> None:
        spectra = y.new_zeros(y.shape[0], sum(self.lengths)).scatter_(1, self.positions.expand_as(y), y)
        for number, (strip, spectrum) in enumerate(zip(self.strips, spectra.split(self.lengths, 1), strict=True)):
            strip.spread(strip.transform(spectrum), out, add=number > 0)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, transform: PrunedTransform, transposed: bool) -> Tensor:
        ctx.transform, ctx.transposed = transform, transposed
        return transform(values, transposed)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transform(gradient, not ctx.transposed), None, None


def _sylvester(bits: int) -> Tensor:
    matrix = torch.ones(1, 1)
    for _ in range(bits):
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix


def _used_bits(indices: Tensor) -> int:
    return sum(1 << bit for bit in range(int(indices.max()).bit_length()) if (indices >> bit & 1).any())


def _cheapest_split(indices: Tensor, vertical_sequency: Tensor, size: tuple[int, int]) -> list[Tensor]:
    """Masks over the coefficients: all together, or those above and below some vertical sequency."""
    pixels = size[0] * size[1]
    splits = [[torch.ones_like(indices, dtype=torch.bool)]]
    if len(indices) < pixels // 2:
        lows = (vertical_sequency < 1 << bit for bit in range(size[0].bit_length() - 1))
        splits += [[~low, low] for low in lows if low.any() and not low.all()]
    # A strip costs its own transform, and one pass over the image.
    return min(splits, key=lambda split: sum(2 ** _used_bits(indices[g]).bit_count() + pixels / 8 for g in split))

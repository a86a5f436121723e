"""How signed coefficients become non-negative exposures in time order, and back.

A pattern P in [-1, 1] is shown as the frame (1 + P) / 2, and its complement as (1 - P) / 2.
"""

from abc import ABC, abstractmethod
from typing import Literal

import torch
from torch import Tensor

from .patterns import Patterns

SchemeName = Literal["differential", "direct", "four_step", "raw"]


class Scheme(ABC):
    exposures_a_pattern = 1
    window_stride = 1  # a window cut from the looping sequence starts at a multiple of this

    def count(self, patterns: Patterns) -> int:
        """The number of exposures."""
        return self.exposures_a_pattern * patterns.count

    @abstractmethod
    def arrange(self, patterns: Patterns, plus: Tensor, minus: Tensor, white: Tensor) -> Tensor:
        """Puts values of the frames (..., M), their complements and the lit regions (..., regions) in time order."""

    @abstractmethod
    def demodulate(self, patterns: Patterns, readings: Tensor) -> tuple[Tensor, Tensor | None]:
        """The coefficients (..., M) and, where the readings reveal it, each pattern's flux (..., M or 1)."""

    def expose(self, patterns: Patterns, x: Tensor) -> Tensor:
        """Noise-free readings (batch, channel, exposures) of still scenes."""
        y, white = patterns(x), patterns.flux(x)
        flux = patterns.per_pattern(white)
        return self.arrange(patterns, (flux + y) / 2, (flux - y) / 2, white)

    def layout(self, patterns: Patterns) -> tuple[Tensor, Tensor]:
        """Each exposure's pattern and sign: 1 for a frame, -1 for its complement, and 0 for a lit region."""
        pattern = torch.arange(patterns.count, device=patterns.device)
        region = torch.arange(patterns.regions, device=patterns.device)
        sign = self.arrange(patterns, torch.ones_like(pattern), -torch.ones_like(pattern), torch.zeros_like(region))
        return self.arrange(patterns, pattern, pattern, region), sign

    def frames(self, patterns: Patterns, indices: Tensor | None = None) -> Tensor:
        """What the modulator shows, in [0, 1] and in time order: all exposures, or those at `indices`."""
        pattern, sign = self.layout(patterns)
        if indices is not None:
            sign, pattern = sign[indices], pattern[indices]
        signed = patterns.render(pattern.clamp(max=patterns.count - 1))
        sign = sign.view(-1, *[1] * (signed.ndim - 1))
        support = patterns.support(pattern)
        return torch.where(sign == 0, support, (support + sign * signed) / 2)


class Differential(Scheme):
    """Each frame, then its complement: y = D+ - D-, which cancels steady ambient light."""

    exposures_a_pattern = 2
    window_stride = 2

    def arrange(self, patterns: Patterns, plus: Tensor, minus: Tensor, white: Tensor) -> Tensor:
        return torch.stack([plus, minus], -1).flatten(-2)

    def demodulate(self, patterns: Patterns, readings: Tensor) -> tuple[Tensor, Tensor]:
        plus, minus = readings[..., 0::2], readings[..., 1::2]
        return plus - minus, plus + minus


class FourStep(Differential):
    """Phases 0, pi/2, pi and 3 pi/2 of each frequency: cosine, sine, then their complements."""

    def arrange(self, patterns: Patterns, plus: Tensor, minus: Tensor, white: Tensor) -> Tensor:
        paired = super().arrange(patterns, plus, minus, white)
        return paired.gather(-1, self._swap(patterns).expand_as(paired))

    def demodulate(self, patterns: Patterns, readings: Tensor) -> tuple[Tensor, Tensor]:
        return super().demodulate(patterns, readings.gather(-1, self._swap(patterns).expand_as(readings)))

    @staticmethod
    def _swap(patterns: Patterns) -> Tensor:
        """Turns a+ a- b+ b- into a+ b+ a- b-, and back."""
        first = patterns.quadrature().long()
        return torch.stack([-first.roll(1), first], -1).flatten() + torch.arange(2 * len(first), device=first.device)


class Direct(Scheme):
    """One exposure a pattern: y = 2 D - S. The flux S is the flat pattern's reading, or else an added lit frame's."""

    def count(self, patterns: Patterns) -> int:
        return patterns.count + (patterns.regions if patterns.flat_index is None else 0)

    def arrange(self, patterns: Patterns, plus: Tensor, minus: Tensor, white: Tensor) -> Tensor:
        return torch.cat([white, plus], -1) if patterns.flat_index is None else plus

    def demodulate(self, patterns: Patterns, readings: Tensor) -> tuple[Tensor, Tensor]:
        if patterns.flat_index is None:
            flux, readings = patterns.per_pattern(readings[..., : patterns.regions]), readings[..., patterns.regions :]
        else:
            flux = readings[..., patterns.flat_index, None]
        return 2 * readings - flux, flux


class Raw(Scheme):
    """One exposure a pattern and no reference. 2 D is the coefficient plus the flux: for networks, not for images."""

    def arrange(self, patterns: Patterns, plus: Tensor, minus: Tensor, white: Tensor) -> Tensor:
        return plus

    def demodulate(self, patterns: Patterns, readings: Tensor) -> tuple[Tensor, None]:
        return 2 * readings, None


SCHEMES: dict[str, Scheme] = {"differential": Differential(), "direct": Direct(), "four_step": FourStep(), "raw": Raw()}

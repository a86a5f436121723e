"""What every pattern family offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from ...config import Configurable
from ..numerics import Size, chunk_length, height_width, no_autocast, widen

T = TypeVar("T")
Indices = Tensor | Sequence[int] | slice | None


def derived(build: Callable[..., T]) -> Callable[..., T]:
    """Caches what follows from fixed patterns, until they are loaded from a checkpoint or moved to another device."""

    @wraps(build)
    def cached(self: "Patterns", *args: Any) -> T:
        key = (build.__qualname__, self.device, *args)
        if key not in self._derived:
            with torch.inference_mode(False), torch.no_grad(), no_autocast(self.device):
                value = build(self, *args)
            if next(self.parameters(), None) is not None:
                return value
            self._derived[key] = value
        return self._derived[key]

    return cached


class Patterns(nn.Module, Configurable, ABC):
    """M patterns with values in [-1, 1]. A family implements `project` and its transpose `backproject`.

    Args:
        size: Side of the pattern grid in pixels, or (height, width).
        rate: Coefficients a pixel; M = round(rate x pixels), and at least 1.
        count: M itself, instead of `rate`. With neither, there are as many patterns as pixels.
    """

    orthogonal = False
    regions = 1  # pattern m lights region m % regions, and leaves the rest of the field dark

    def __init__(self, size: Size, rate: float | None = None, count: int | None = None) -> None:
        super().__init__()
        self.size = height_width(size)
        self.pixels = self.size[0] * self.size[1]
        if rate is not None and count is not None:
            raise ValueError(f"patterns take rate or count, not both; got rate={rate} and count={count}")
        if rate is not None and not 0 < rate <= 1:
            raise ValueError(f"the sampling rate must be above 0 and at most 1 (3% is 0.03); got {rate}")
        if count is not None and (count < 1 or count != int(count)):
            raise ValueError(f"the pattern count must be a whole number, at least 1; got {count}")
        self.count = int(count or max(1, round((rate or 1) * self.pixels)))
        self._derived: dict[Any, Any] = {}
        self.register_buffer("_anchor", torch.empty(0), persistent=False)
        self.register_load_state_dict_post_hook(_forget_derived)

    @abstractmethod
    def project(self, x: Tensor) -> Tensor:
        """(n, channel, H, W) to (n, channel, M)."""

    @abstractmethod
    def backproject(self, y: Tensor) -> Tensor:
        """(n, channel, M) to (n, channel, H, W)."""

    def forward(self, x: Tensor) -> Tensor:
        """Ideal signed coefficients (batch, channel, M) in acquisition order."""
        if x.ndim != 4 or x.shape[2:] != self.size:
            raise ValueError(
                f"scenes must have shape (batch, channel, {self.size[0]}, {self.size[1]}); got {tuple(x.shape)}"
            )
        with no_autocast(x.device):
            return self.project(widen(x))

    def adjoint(self, y: Tensor) -> Tensor:
        """The patterns weighted by `y` and summed, (batch, channel, H, W)."""
        if y.ndim != 3 or y.shape[2] != self.count:
            raise ValueError(f"coefficients must have shape (batch, channel, {self.count}); got {tuple(y.shape)}")
        with no_autocast(y.device):
            return self.backproject(widen(y))

    def render(self, indices: Indices = None) -> Tensor:
        """The signed patterns (M, H, W), or those at `indices`."""
        everything = torch.arange(self.count, device=self.device)
        return self._render(everything if indices is None else everything[indices].view(-1))

    def _render(self, indices: Tensor) -> Tensor:
        one_hot = indices[:, None, None] == torch.arange(self.count, device=self.device)
        return self.adjoint(one_hot.float()).squeeze(1)

    @property
    def device(self) -> torch.device:
        return self._buffers["_anchor"].device  # type: ignore[union-attr]  # quicker than the attribute

    @property
    def rate(self) -> float:
        return self.count / self.pixels

    @property
    def flat_index(self) -> int | None:
        """Position of the pattern that is 1 everywhere, if there is one."""
        return None

    def flux(self, x: Tensor) -> Tensor:
        """The light on each region, (batch, channel, regions)."""
        return x.sum((2, 3))[..., None]

    def support(self, indices: Tensor) -> Tensor:
        """1 where the given patterns' regions are, in a shape that broadcasts against their rendering."""
        return torch.ones((), device=self.device)

    def per_pattern(self, per_region: Tensor) -> Tensor:
        """Spreads values (..., regions) so that they broadcast against coefficients."""
        if self.regions == 1:
            return per_region
        return per_region.tile(-(-self.count // self.regions))[..., : self.count]

    def quadrature(self) -> Tensor:
        """(M,): true where a pattern shares its four phase steps with the next one."""
        index = torch.arange(self.count, device=self.device)
        return (index % 2 == 0) & (index < self.count - 1)

    @derived
    def energy(self) -> Tensor:
        """(M,): each pattern's sum of squares."""
        return self._each(lambda patterns: patterns.flatten(1).square().sum(1))

    @derived
    def boundary_length(self) -> Tensor:
        """(M,): length of each frame's bright-dark edges, as a share of a one-pixel checkerboard's."""
        return self._edge_share(self._each(lambda p: sum(p.diff(dim=d).abs().flatten(1).sum(1) for d in (-1, -2))))

    def _edge_share(self, variation: Tensor) -> Tensor:
        return variation / max(1, 2 * (2 * self.pixels - sum(self.size)))

    def _each(self, statistic: Callable[[Tensor], Any]) -> Tensor:
        parts = torch.arange(self.count, device=self.device).split(chunk_length(self.pixels, self.device))
        return torch.cat([statistic(self._render(part)) for part in parts])

    def extra_repr(self) -> str:
        return f"size={self.size}, count={self.count}"


def _forget_derived(patterns: Patterns, _incompatible_keys: Any) -> None:
    patterns._derived.clear()

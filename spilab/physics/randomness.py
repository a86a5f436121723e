"""Per-sample random numbers, and settings that may be ranges."""

import hashlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

# A fixed value, or (low, high) to draw uniformly for each sample.
Range = float | tuple[float, float]
# One generator for the batch, or one for each sample, which makes a sample's draws independent of its batch.
Generators = torch.Generator | Sequence[torch.Generator] | None


def bounds(setting: Range) -> tuple[float, float]:
    return (setting[0], setting[-1]) if isinstance(setting, Sequence) else (setting, setting)


def check_ranges(owner: Any, *names: str, low: float = 0, high: float = math.inf, positive: bool = False) -> None:
    """Refuses any of the named settings of `owner` that is not None, a finite number or a range within the limits."""
    for name in names:
        setting = getattr(owner, name)
        if setting is None:
            continue
        start, end = bounds(setting)
        is_pair = not isinstance(setting, Sequence) or len(setting) == 2
        if not (is_pair and low <= start <= end <= high and math.isfinite(end - start)) or (positive and start <= 0):
            limits = ["above 0"] if positive else [f"at least {low:g}"] if low > -math.inf else ["finite"]
            limits += [f"at most {high:g}"] if high < math.inf else []
            order = ", as (low, high)" if isinstance(setting, Sequence) else ""
            raise ValueError(f"{type(owner).__name__} {name} must be {' and '.join(limits)}{order}; got {setting}")


def derive_seed(*parts: int | str) -> int:
    """A seed that changes unpredictably with each part, so that streams such as (seed, rank, step) never overlap."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=4).digest())


class Draws:
    """Random tensors on one device whose first axis is the batch."""

    def __init__(self, batch: int, device: torch.device, generator: Generators = None) -> None:
        if isinstance(generator, Sequence) and len(generator) != batch:
            raise ValueError(f"got {len(generator)} generators for {batch} samples: pass one, or one for each sample")
        self.batch, self.device, self.generator = batch, device, generator

    def normal(self, *shape: int) -> Tensor:
        return self._sample(torch.randn, shape)

    def uniform(self, *shape: int) -> Tensor:
        return self._sample(torch.rand, shape)

    def value(self, setting: Range) -> Tensor:
        """Each sample's value of a setting, shape (batch,)."""
        low, high = bounds(setting)
        if low == high:
            return torch.full((self.batch,), float(low), device=self.device)
        return low + (high - low) * self.uniform()

    def _sample(self, sampler: Callable[..., Tensor], shape: tuple[int, ...]) -> Tensor:
        if isinstance(self.generator, Sequence):
            values = torch.stack([sampler(shape, generator=own, device=own.device) for own in self.generator])
        else:
            device = self.device if self.generator is None else self.generator.device
            values = sampler((self.batch, *shape), generator=self.generator, device=device)
        return values.to(self.device, non_blocking=self.device.type == "cuda")

"""Precision, caching, sizes and small image operations shared by all the physics."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

import torch
from torch import Tensor
from torch.nn import functional as F

P = ParamSpec("P")
T = TypeVar("T")
Size = int | tuple[int, int]

# On a CPU, work in pieces of this many values stays in cache and avoids fresh pages from the system.
CPU_CHUNK = 2**20
ACCELERATOR_CHUNK = 2**26


def no_autocast(device: torch.device) -> AbstractContextManager[Any]:
    """Turns autocast off: a coefficient is a small difference of large sums, which bf16 destroys."""
    if device.type != "meta" and torch.is_autocast_enabled(device.type):
        return torch.autocast(device.type, enabled=False)
    return nullcontext()


def widen(x: Tensor) -> Tensor:
    """`x` in float32, unless it is float64 already."""
    return x if x.dtype in (torch.float32, torch.float64) else x.float()


def constant(build: Callable[P, T]) -> Callable[P, T]:
    """Caches tensors that depend on settings alone, in a form that autograd accepts whoever asked first."""

    @lru_cache(maxsize=64)
    @wraps(build)
    def cached(*args: P.args, **kwargs: P.kwargs) -> T:
        with torch.inference_mode(False), torch.no_grad(), no_autocast(torch.device("cpu")):
            return build(*args, **kwargs)

    return cached  # type: ignore[return-value]


def chunk_length(item_values: int, device: torch.device) -> int:
    """How many items of `item_values` values each to process at once."""
    return max(1, (CPU_CHUNK if device.type == "cpu" else ACCELERATOR_CHUNK) // max(1, item_values))


def height_width(size: int | Sequence[int]) -> tuple[int, int]:
    sides = tuple(size) if isinstance(size, Sequence) else (size, size)
    if len(sides) != 2 or any(int(side) != side or not 1 <= side <= 8192 for side in sides):
        raise ValueError(f"size must be a whole number of pixels from 1 to 8192, or (height, width); got {size}")
    return int(sides[0]), int(sides[1])


def fft_length(least: int) -> int:
    """The first quick FFT length (2^k times 1, 3, 5 or 9) that is at least `least`."""
    return min(odd << max(0, (-(-least // odd) - 1).bit_length()) for odd in (1, 3, 5, 9))


def check_scenes(x: Tensor) -> None:
    if x.ndim != 4:
        raise ValueError(f"scenes must have shape (batch, channel, height, width); got {tuple(x.shape)}")


def block_mean(x: Tensor, side: int) -> Tensor:
    """Means of side x side blocks."""
    if side == 1:
        return x
    # Summing whole rows first vectorises, and leaves the slow pooling a fraction of the work.
    # (ONNX would drop a divisor_override without a word.)
    return F.avg_pool2d(x.unflatten(-2, (-1, side)).sum(-2), (1, side)) / side


def resize(x: Tensor, size: Sequence[int]) -> Tensor:
    """Bilinear, and without aliasing when it shrinks."""
    if tuple(x.shape[2:]) == tuple(size):
        return x
    return F.interpolate(x, tuple(size), mode="bilinear", antialias=x.shape[2] > size[0])


def convolve(x: Tensor, kernels: Tensor, period: list[int], start: int, size: tuple[int, int]) -> Tensor:
    """A window of each zero-padded scene's convolution with its kernel, by an FFT of at least `period` points."""
    period = [fft_length(max(side, kernel)) for side, kernel in zip(period, kernels.shape[1:], strict=True)]
    spectrum = torch.fft.rfft2(x, period) * torch.fft.rfft2(kernels[:, None], period)
    return torch.fft.irfft2(spectrum, period)[..., start : start + size[0], start : start + size[1]]

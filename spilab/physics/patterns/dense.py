"""Patterns that are stored pixel by pixel."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ...config import class_path
from ..numerics import Size
from .base import Patterns

MOST_VALUES = 2**30  # 4 GiB of float32


def check_storage(count: int, pixels: int) -> None:
    if count * pixels > MOST_VALUES:
        raise ValueError(
            f"{count} stored patterns of {pixels} pixels are more than the {MOST_VALUES:,} values allowed: "
            "lower the rate or size, or use a transform such as Hadamard"
        )


class Dense(Patterns):
    """Patterns held in the buffer `values` (M, H, W), which a subclass or a checkpoint fills."""

    values: Tensor

    def __init__(self, size: Size, rate: float | None = None, count: int | None = None) -> None:
        super().__init__(size, rate, count)
        check_storage(self.count, self.pixels)
        self.register_buffer("values", torch.zeros(self.count, *self.size))

    def project(self, x: Tensor) -> Tensor:
        return x.flatten(2) @ self.values.flatten(1).to(x.dtype).T

    def backproject(self, y: Tensor) -> Tensor:
        return (y @ self.values.flatten(1).to(y.dtype)).unflatten(2, self.size)

    def _render(self, indices: Tensor) -> Tensor:
        return self.values[indices]


class RandomBinary(Dense):
    """Independent pixels of +1 and -1.

    Args:
        size: Side of the pattern grid in pixels, or (height, width).
        rate: Coefficients a pixel.
        count: Number of patterns, instead of `rate`.
        seed: Chooses the patterns.
    """

    def __init__(self, size: Size, rate: float | None = None, count: int | None = None, seed: int = 0) -> None:
        super().__init__(size, rate, count)
        self.values.bernoulli_(0.5, generator=torch.Generator().manual_seed(seed)).mul_(2).sub_(1)


class Custom(Dense):
    """Your own patterns.

    An array with negative values is signed, and is scaled down if it leaves [-1, 1]. One without is taken as frames
    from dark (0) to bright (its maximum, or 1 if that is larger), and becomes 2 F - 1.

    Args:
        values: An array (M, H, W), or the path of a .npy file that holds one.
    """

    def __init__(self, values: Any) -> None:
        array = _as_tensor(values)
        if array.ndim != 3 or array.is_complex() or not array.numel():
            raise ValueError(
                f"patterns must be a real array (count, height, width); got {array.dtype} {tuple(array.shape)}"
            )
        array = array.float()
        if not array.isfinite().all():
            raise ValueError("patterns must be finite; got NaN or infinity")
        super().__init__((array.shape[1], array.shape[2]), count=len(array))
        array = array / array.abs().max().clamp(min=1)
        self.values.copy_(array if array.min() < 0 else 2 * array - 1)

    def describe(self) -> dict[str, Any]:
        # The checkpoint holds the values, and must open when the file has gone.
        return {"class_path": class_path(Dense), "init_args": {"size": list(self.size), "count": self.count}}


def _as_tensor(values: Any) -> Tensor:
    if isinstance(values, Tensor):
        return values.detach()
    import numpy as np

    if isinstance(values, str | Path):
        try:
            with Path(values).open("rb") as file:
                values = np.lib.format.read_array(file, allow_pickle=False)
        except ValueError as error:
            raise ValueError(f"{values} is not a readable .npy array: {error}") from error
    # A copy, because torch refuses flipped and big-endian arrays.
    return torch.from_numpy(np.array(values, np.complex64 if np.iscomplexobj(values) else np.float32, order="C"))

"""Grey patterns made binary for a micromirror device."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional as F

from ..numerics import block_mean
from .base import Indices, Patterns
from .bayer import Bayer
from .dense import Dense


class Dithered(Dense):
    """Upsamples fixed patterns and binarises them by error diffusion.

    The scene meets the mean of the mirrors over each of its pixels, which is what `render` returns.

    Args:
        patterns: The fixed, full-field grey patterns.
        upsample: Mirrors along the side of one pixel.
    """

    def __init__(self, patterns: Patterns, upsample: int = 4) -> None:
        if next(patterns.parameters(), None) is not None:
            raise ValueError("only fixed patterns can be dithered: for learned ones use Learned(binary=True)")
        if isinstance(patterns, Bayer):
            raise ValueError("dither the grey patterns first: use Bayer(Dithered(...))")
        if not 1 <= upsample <= 64:
            raise ValueError(f"upsample must be from 1 to 64; got {upsample}")
        super().__init__(patterns.size, count=patterns.count)
        self.grey, self.upsample = patterns, upsample
        grey = patterns.render().float()
        self.values.copy_(_pixel_means(grey.cpu().numpy().tobytes(), grey.shape, upsample))

    def mirrors(self, indices: Indices = None) -> Tensor:
        """The patterns at the modulator's resolution, (M, H x upsample, W x upsample), each value +1 or -1."""
        return _mirrors(self.grey.render(indices), self.upsample)

    @property
    def flat_index(self) -> int | None:
        return self.grey.flat_index

    def quadrature(self) -> Tensor:
        return self.grey.quadrature()


def _mirrors(grey: Tensor, upsample: int) -> Tensor:
    return floyd_steinberg(F.interpolate(grey[None], scale_factor=upsample, mode="bicubic")[0].clamp(-1, 1))


@lru_cache(maxsize=8)
def _pixel_means(grey: bytes, shape: torch.Size, upsample: int) -> Tensor:
    """Cached by content: dithering takes seconds, and a sweep builds the same patterns for every condition."""
    patterns = torch.frombuffer(bytearray(grey), dtype=torch.float32).view(shape)
    parts = patterns.split(max(1, 2**25 // (shape[1] * shape[2] * upsample**2)))
    return torch.cat([block_mean(_mirrors(part, upsample), upsample) for part in parts])


def floyd_steinberg(images: Tensor) -> Tensor:
    """Error diffusion of (n, H, W) in [-1, 1] to +1 and -1."""
    count, height, width = images.shape
    # Pixel (y, x) depends only on pixels with a smaller x + 2 y, so each such diagonal is done at once.
    work = images.new_zeros(width + 2 * height + 2, height + 1, count)
    skewed = work.as_strided((count, height, width), (1, 2 * work.stride(0) + count, work.stride(0)))
    skewed.copy_(images)
    for diagonal in range(width + 2 * height - 2):
        top, bottom = max(0, (diagonal - width + 2) // 2), min(height, diagonal // 2 + 1)
        pixels = work[diagonal, top:bottom]
        binary = torch.where(pixels < 0, -1.0, 1.0)
        error = pixels - binary
        pixels.copy_(binary)
        work[diagonal + 1, top:bottom].add_(error, alpha=7 / 16)
        for step, share in enumerate((3 / 16, 5 / 16, 1 / 16), start=1):
            work[diagonal + step, top + 1 : bottom + 1].add_(error, alpha=share)
    return skewed.contiguous()

"""Patterns that are trained with the network."""

from typing import Literal

import torch
from torch import Tensor, nn

from ..numerics import Size, block_mean
from .base import Patterns
from .dense import check_storage
from .sinusoids import DCT


class Learned(Patterns):
    """Trainable patterns, each scaled to peak 1 so that a modulator can show it and noise cannot be outgrown.

    Args:
        size: Side of the pattern grid in pixels, or (height, width).
        rate: Coefficients a pixel.
        count: Number of coefficients, instead of `rate`.
        block: Share a few patterns of this side between all blocks of the field. Each exposure lights one block; the
            first pattern visits every block, then the second, until M is reached. None makes full-field patterns.
        binary: Keep every value at +1 or -1 throughout training, with a straight-through gradient.
        init: Start from the lowest DCT frequencies, or from Gaussian noise.
        macropixel: Side of the squares of pixels that share one value.
    """

    def __init__(
        self,
        size: Size,
        rate: float | None = None,
        count: int | None = None,
        block: int | None = None,
        binary: bool = False,
        init: Literal["dct", "random"] = "dct",
        macropixel: int = 1,
    ) -> None:
        super().__init__(size, rate, count)
        if block is not None and (block < 1 or any(side % block for side in self.size)):
            raise ValueError(f"block must divide the size {self.size[0]}x{self.size[1]}; got {block}")
        tile = self.size if block is None else (block, block)
        if macropixel < 1 or any(side % macropixel for side in tile):
            raise ValueError(f"macropixel must divide the patterns' side {tile[0]}x{tile[1]}; got {macropixel}")
        if init not in ("dct", "random"):
            raise ValueError(f"init must be dct or random; got {init!r}")
        self.binary, self.macropixel = binary, macropixel
        self.grid = (self.size[0] // tile[0], self.size[1] // tile[1])
        self.regions = self.grid[0] * self.grid[1]
        self.cells = (tile[0] // macropixel, tile[1] // macropixel)
        shared = -(-self.count // self.regions)
        if shared > self.cells[0] * self.cells[1]:
            most = self.regions * self.cells[0] * self.cells[1]
            raise ValueError(f"the pattern count must be at most {most}, one for each (macro)pixel; got {self.count}")
        check_storage(shared, self.cells[0] * self.cells[1])
        start = DCT(self.cells, count=shared).render() if init == "dct" else torch.randn(shared, *self.cells) / 2
        self.weight = nn.Parameter(start)

    def tiles(self) -> Tensor:
        """The distinct patterns as the modulator shows them, one value a macropixel."""
        weight = self.weight.float() if self.weight.dtype != torch.float64 else self.weight
        scaled = weight / weight.abs().amax((1, 2), keepdim=True).clamp(min=1e-12)
        if not self.binary:
            return scaled
        return torch.where(weight < 0, -1.0, 1.0) + (scaled - scaled.detach())

    def _blocks(self, x: Tensor) -> Tensor:
        """(n, channel, regions, cells): the light on each macropixel of each block."""
        x = block_mean(x, self.macropixel) * self.macropixel**2 if self.macropixel > 1 else x
        x = x.unflatten(3, (self.grid[1], -1)).unflatten(2, (self.grid[0], -1))
        return x.transpose(3, 4).flatten(4).flatten(2, 3)

    def project(self, x: Tensor) -> Tensor:
        return (self._blocks(x) @ self.tiles().flatten(1).to(x.dtype).T).mT.flatten(2)[..., : self.count]

    def per_region(self, y: Tensor) -> Tensor:
        """Coefficients as (n, channel, shared patterns, regions), with zeros where the last pattern stopped short."""
        return nn.functional.pad(y, (0, -self.count % self.regions)).unflatten(2, (-1, self.regions))

    def backproject(self, y: Tensor) -> Tensor:
        blocks = self.per_region(y).mT.contiguous() @ self.tiles().flatten(1).to(y.dtype)
        x = blocks.unflatten(3, self.cells).unflatten(2, self.grid).transpose(3, 4).flatten(4).flatten(2, 3)
        return x if self.macropixel == 1 else nn.functional.interpolate(x, self.size)

    def flux(self, x: Tensor) -> Tensor:
        return super().flux(x) if self.regions == 1 else self._blocks(x).sum(3)

    def support(self, indices: Tensor) -> Tensor:
        lit = indices[:, None] % self.regions == torch.arange(self.regions, device=self.device)
        return nn.functional.interpolate(lit.float().view(-1, 1, *self.grid), self.size)[:, 0]

    def energy(self) -> Tensor:
        energy = self.tiles().square().sum((1, 2)) * self.macropixel**2
        return energy[:, None].expand(-1, self.regions).flatten()[: self.count]

"""Walsh-Hadamard patterns."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..numerics import Size
from .base import derived
from .orders import Separable, natural_index
from .walsh_transform import PrunedTransform


class Hadamard(Separable):
    """Patterns of +1 and -1: the Walsh function with u sign changes down the field times the one with v across it.

    >>> Hadamard(size=2, order="zigzag")(torch.tensor([[[[1.0, 2.0], [3.0, 4.0]]]]))
    tensor([[[10., -2., -4.,  0.]]])

    Args:
        size: Side of the pattern grid, or (height, width); powers of two.
        rate: Coefficients a pixel.
        count: Number of patterns, instead of `rate`.
        order: cake_cutting, zigzag, sequency, natural, bayer, or your own list of indices u * width + v.
    """

    def __init__(
        self,
        size: Size,
        rate: float | None = None,
        count: int | None = None,
        order: str | Sequence[int] = "cake_cutting",
    ) -> None:
        super().__init__(size, rate, count)
        if any(side & (side - 1) for side in self.size):
            raise ValueError(f"the size of Hadamard patterns must be a power of two, such as 32, 64 or 128; got {size}")
        self.select_named(order, ("cake_cutting", "zigzag", "sequency", "natural", "bayer"))

    def functions(self, side: int, frequencies: Tensor) -> Tensor:
        shared = natural_index(side)[frequencies, None] & torch.arange(side)
        parity = sum(((shared >> bit) & 1 for bit in range(side.bit_length())), torch.zeros_like(shared)) % 2
        return 1 - 2 * parity.double()

    @derived
    def _transform(self, dtype: torch.dtype) -> PrunedTransform:
        height, width = self.size
        u, v = self.host_indices // width, self.host_indices % width
        return PrunedTransform(
            natural_index(height)[u] * width + natural_index(width)[v], u, self.size, dtype, self.device
        )

    def _is_small(self, values: Tensor) -> bool:
        """Whether two plain products beat the fast transform, whose many calls then cost more than its arithmetic."""
        if torch.compiler.is_exporting():
            return True
        return sum(self.size) <= 64 or values.shape[0] * values.shape[1] * self.pixels * sum(self.size) <= 2**22

    def project(self, x: Tensor) -> Tensor:
        return super().project(x) if self._is_small(x) else self._transform(x.dtype)(x, transposed=False)

    def backproject(self, y: Tensor) -> Tensor:
        return super().backproject(y) if self._is_small(y) else self._transform(y.dtype)(y, transposed=True)

    def energy(self) -> Tensor:
        return torch.full((self.count,), float(self.pixels), device=self.device)

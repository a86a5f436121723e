"""Acquisition orders over a grid of (vertical, horizontal) frequencies (u, v), as flat indices u * width + v."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .base import Patterns, derived


def quadrant_count(radius: float) -> int:
    """How many frequencies have u^2 + v^2 < radius^2: the first so many in the `quadrant` order.

    >>> [quadrant_count(radius) for radius in range(2, 10)]
    [4, 9, 15, 22, 33, 43, 56, 71]
    """
    squares = torch.arange(int(radius) + 1).square()
    return int((squares[:, None] + squares < radius**2).sum())


def natural_index(side: int) -> Tensor:
    """For each sequency, its row in Sylvester's Hadamard matrix: the Gray code with its bits reversed."""
    sequency, bits = torch.arange(side), side.bit_length() - 1
    gray = sequency ^ (sequency >> 1)
    return sum((((gray >> bit) & 1) << (bits - 1 - bit) for bit in range(bits)), torch.zeros_like(gray))


def named_order(name: str, height: int, width: int) -> Tensor:
    u, v = torch.arange(height)[:, None], torch.arange(width)
    if name == "natural":
        return (natural_index(height).argsort()[:, None] * width + natural_index(width).argsort()).flatten()
    if name == "sequency":  # sign changes of the pattern read row by row, as in a Walsh matrix of all the pixels
        key = v * height + torch.where(v % 2 == 0, u, height - 1 - u)
    elif name == "zigzag":  # as in JPEG: (0, 0), (0, 1), (1, 0), (2, 0), ...
        key = (u + v) * (height + width) + torch.where((u + v) % 2 == 1, u, v)
    elif name == "cake_cutting":  # the number of connected pieces
        key = (u + 1) * (v + 1)
    elif name == "bayer":  # a mosaic moves colour from sequency u to side - 1 - u, which cake-cutting shows last
        key = (u.minimum(height - 1 - u) + 1) * (v.minimum(width - 1 - v) + 1)
    else:
        key = u.square() + v.square()
    return key.flatten().argsort(stable=True)


class Basis(Patterns):
    """Some members of an orthogonal basis. Checkpoints hold their `indices`, so an order's name is never trusted."""

    orthogonal = True
    indices: Tensor

    def select(self, order: Tensor) -> None:
        if self.count > len(order):
            raise ValueError(f"the pattern count must be at most {len(order)}, all that there are; got {self.count}")
        self.register_buffer("indices", order[: self.count].clone())
        self._locate_flat()
        self.register_load_state_dict_post_hook(Basis._locate_flat)

    def select_named(self, order: str | Sequence[int], names: Sequence[str]) -> None:
        if isinstance(order, str):
            if order not in names:
                raise ValueError(f"order must be one of {', '.join(names)}, or a list of indices; got {order!r}")
            return self.select(named_order(order, *self.size))
        indices = torch.as_tensor(order).flatten()
        valid = len(indices) and (indices == indices.long()).all() and 0 <= indices.min() <= indices.max() < self.pixels
        if not valid or len(indices.unique()) < len(indices):
            raise ValueError(f"an order must list distinct indices u * width + v from 0 to {self.pixels - 1}")
        if self.arguments.get("rate") is None and self.arguments.get("count") is None:
            self.count = len(indices)
        return self.select(indices.long())

    def _locate_flat(self, *_: object) -> None:
        # Kept on the host: plans are made from them without waiting for the device.
        self.host_indices = self.indices.cpu()
        positions = (self.host_indices == 0).nonzero()
        self._flat_index = int(positions[0]) if len(positions) else None

    @property
    def flat_index(self) -> int | None:
        return self._flat_index


class Separable(Basis):
    """Each pattern is the outer product of a vertical and a horizontal function."""

    def functions(self, side: int, frequencies: Tensor) -> Tensor:
        """(len(frequencies), side) in float64, each with peak 1."""
        raise NotImplementedError

    @derived
    def factors(self, dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The vertical and horizontal functions in use, and which of each every pattern takes."""
        (u, row), (v, column) = (
            part.unique(return_inverse=True)
            for part in (self.host_indices // self.size[1], self.host_indices % self.size[1])
        )
        rows, columns = self.functions(self.size[0], u), self.functions(self.size[1], v)
        return rows.to(self.device, dtype), columns.to(self.device, dtype), row.to(self.device), column.to(self.device)

    @derived
    def _products(self, dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """The factors laid out for each direction, and each coefficient's place in their product."""
        rows, columns, row, column = self.factors(dtype)
        return rows, columns.T.contiguous(), rows.T.contiguous(), columns, row * len(columns) + column

    def project(self, x: Tensor) -> Tensor:
        rows, columns, _, _, places = self._products(x.dtype)
        batch, channels, height, width = x.shape
        half = torch.bmm(rows.expand(batch * channels, -1, -1), x.reshape(batch * channels, height, width))
        spectrum = (half @ columns).view(batch, channels, rows.shape[0] * columns.shape[1])
        return spectrum.gather(2, places.expand(batch, channels, -1))

    def backproject(self, y: Tensor) -> Tensor:
        _, _, rows, columns, places = self._products(y.dtype)
        (batch, channels, _), shape = y.shape, (rows.shape[1], columns.shape[0])
        spectrum = y.new_zeros(batch, channels, shape[0] * shape[1]).scatter_(2, places.expand_as(y), y)
        half = spectrum.view(batch * channels, *shape) @ columns
        return torch.bmm(rows.expand(batch * channels, -1, -1), half).view(batch, channels, *self.size)

    def _render(self, indices: Tensor) -> Tensor:
        rows, columns, row, column = self.factors(torch.float32)
        return rows[row[indices], :, None] * columns[column[indices], None, :]

    @derived
    def energy(self) -> Tensor:
        rows, columns, row, column = self.factors(torch.float32)
        return rows.square().sum(1)[row] * columns.square().sum(1)[column]

    @derived
    def boundary_length(self) -> Tensor:
        rows, columns, row, column = self.factors(torch.float32)
        across_rows = rows.diff().abs().sum(1)[row] * columns.abs().sum(1)[column]
        across_columns = rows.abs().sum(1)[row] * columns.diff().abs().sum(1)[column]
        return self._edge_share(across_rows + across_columns)

"""Frames at a modulator's resolution."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

R2 = (0.5698402909980532, 0.7548776662466927)  # steps of a sequence that spreads evenly over a grid
MOST_MIRRORS = 16384


@dataclass(frozen=True)
class Display:
    """Where the patterns' grid lies on a modulator. Everything outside it is dark.

    Args:
        grid: The patterns' (height, width).
        resolution: The modulator's (height, width).
        macropixel: Mirrors along the side of one pattern pixel.
        offset: (top, left) of the grid, in mirrors.
        bits: 1 dithers grey patterns inside each macropixel; 8 keeps their levels.
        gamma: The projector's, which 8-bit frames compensate.
    """

    grid: tuple[int, int]
    resolution: tuple[int, int]
    macropixel: int
    offset: tuple[int, int]
    bits: int = 1
    gamma: float = 1.0

    @classmethod
    def fitted(
        cls,
        grid: tuple[int, int],
        resolution: tuple[int, int] | None = None,
        macropixel: int | None = None,
        offset: tuple[int, int] | None = None,
        bits: int = 1,
        gamma: float = 1.0,
        step: int = 1,
    ) -> "Display":
        """By default centred, with the largest macropixel that fits and is a multiple of `step`."""
        if macropixel is None:
            room = np.subtract(resolution, offset or 0) // grid if resolution else [step]
            macropixel = max(step, int(min(room)) // step * step)
        if macropixel < 1 or macropixel % step:
            raise ValueError(f"the macropixel must be a multiple of {step}, and at least 1; got {macropixel}")
        height, width = macropixel * grid[0], macropixel * grid[1]
        resolution = resolution or (height + (offset or (0, 0))[0], width + (offset or (0, 0))[1])
        top, left = offset or (max(0, resolution[0] - height) // 2, max(0, resolution[1] - width) // 2)
        if min(top, left) < 0 or top + height > resolution[0] or left + width > resolution[1]:
            raise ValueError(
                f"{width}x{height} mirrors at {left},{top} do not fit a {resolution[1]}x{resolution[0]} modulator"
            )
        if max(resolution) > MOST_MIRRORS or bits not in (1, 8) or not 0.1 <= gamma <= 10 or (bits == 1 and gamma != 1):
            raise ValueError(
                f"a modulator has at most {MOST_MIRRORS} mirrors a side, and a gamma of 0.1 to 10 needs 8 bits"
            )
        return cls(grid, resolution, macropixel, (top, left), bits, gamma)

    def show(self, frame: np.ndarray, complement: bool) -> np.ndarray:
        """A frame (H, W) or (3, H, W) in [0, 1] as bytes from 0 to 255 at the modulator's resolution."""
        screen = np.zeros((*frame.shape[:-2], *self.resolution), np.uint8)
        (top, left), side = self.offset, self.macropixel
        field = screen[..., top : top + side * self.grid[0], left : left + side * self.grid[1]]
        rows = field.reshape(*frame.shape[:-1], side, -1)  # a view: only an axis is split
        if self.bits == 8 or is_binary(frame):
            levels = (255 * frame.clip(0, 1) ** (1 / self.gamma)).round().astype(np.uint8)
            rows[:] = levels.repeat(side, -1)[..., None, :]
        else:  # so that each mirror is on in exactly one frame of a pair
            levels = (1 - frame if complement else frame).repeat(side, -1)[..., None, :]
            rows[:] = ((levels > self._thresholds) != complement) * np.uint8(255)
        return screen

    @cached_property
    def _thresholds(self) -> np.ndarray:
        """A macropixel lights its level's share of mirrors to within one, and rounds unlike its neighbours."""
        side = self.macropixel
        ranks = _spread(side, side).argsort(axis=None).argsort().reshape(side, side)
        shifts = 0.01 + 0.98 * _spread(*self.grid)
        return (
            ((ranks[:, None] + shifts[:, None, :, None]) / side**2).reshape(self.grid[0], side, -1).astype(np.float32)
        )


def is_binary(frames: np.ndarray) -> bool:
    return bool((np.abs(frames - frames.round()) < 1e-4).all())


def _spread(height: int, width: int) -> np.ndarray:
    return (0.5 + R2[0] * np.arange(height)[:, None] + R2[1] * np.arange(width)) % 1

"""Scenes that move while the patterns are shown."""

import math
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional as F

from .effects import SceneEffect
from .randomness import Draws, Range, bounds, check_ranges


@dataclass(frozen=True)
class Motion(SceneEffect):
    """The scene travels along a straight line, or rides on a rotating disk.

    Args:
        speed_px_per_exposure: Distance that the scene's centre travels between exposures.
        offset_px: How far along its path the scene is at mid-acquisition; 0 is centred.
        direction_deg: Heading at the centre of the field: 0 is to the right, 90 is down.
        radius_px: Distance to the disk's axis, which lies to the right of the heading. None is a straight line.
        background: What enters the field behind the scene.
        step_px: Travel between keyframes; readings between them are interpolated. 0 renders every exposure.
    """

    speed_px_per_exposure: Range = 0.0
    offset_px: Range = 0.0
    direction_deg: Range = 0.0
    radius_px: Range | None = None
    background: Literal["black", "mirror"] = "black"
    step_px: float = 0.5

    def __post_init__(self) -> None:
        check_ranges(self, "speed_px_per_exposure", "offset_px", "direction_deg", low=-math.inf)
        check_ranges(self, "radius_px", positive=True)
        check_ranges(self, "step_px")

    def keyframes(self, exposures: int, rate_hz: float) -> int:
        travel_px = max(map(abs, bounds(self.speed_px_per_exposure))) * (exposures - 1)
        if travel_px and not self.step_px:
            return exposures
        return 1 + math.ceil(travel_px / self.step_px) if travel_px else 1

    def draw(self, draws: Draws, size: tuple[int, int], times: Tensor, rate_hz: float) -> tuple[Tensor, ...]:
        times = times.to(draws.device, non_blocking=True)
        position = draws.value(self.offset_px)[:, None] + draws.value(self.speed_px_per_exposure)[:, None] * times
        heading = draws.value(self.direction_deg).deg2rad()[:, None]
        return position, heading, draws.value(self.radius_px or 0.0)[:, None]

    def apply(self, x: Tensor, *parameters: Tensor) -> Tensor:
        position, heading, radius = (parameter.to(x.dtype) for parameter in parameters)
        if self.radius_px is None:
            turn, along, across = torch.zeros_like(position), -position, torch.zeros_like(position)
        else:
            turn = position / radius
            along, across = -radius * turn.sin(), radius * (1 - turn.cos())
        # Each pixel of the field looks up the scene point that the motion has brought there.
        shift_x = along * heading.cos() - across * heading.sin()
        shift_y = along * heading.sin() + across * heading.cos()
        return resample(x, -turn, shift_x, shift_y, self.background)


def resample(
    x: Tensor, turn: Tensor, shift_x: Tensor, shift_y: Tensor, background: str, zoom: Tensor | float = 1
) -> Tensor:
    """out(p) = x(R(turn) p / zoom + shift), with p in pixels from the centre and one transform a scene."""
    height, width = x.shape[-2:]
    cos, sin = turn.cos() / zoom, turn.sin() / zoom
    rows = torch.arange(height, dtype=x.dtype, device=x.device) - (height - 1) / 2
    columns = torch.arange(width, dtype=x.dtype, device=x.device) - (width - 1) / 2
    from_rows = torch.stack([-sin[:, None] * rows * (2 / width), cos[:, None] * rows * (2 / height)], 1)
    from_columns = torch.stack(
        [
            (cos[:, None] * columns + shift_x[:, None]) * (2 / width),
            (sin[:, None] * columns + shift_y[:, None]) * (2 / height),
        ],
        1,
    )
    grid = (from_rows[..., None] + from_columns[:, :, None]).permute(0, 2, 3, 1)
    return F.grid_sample(x, grid, padding_mode="zeros" if background == "black" else "reflection", align_corners=False)

"""What a task's step receives."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from ..physics import Camera, Measurement, Patterns


@dataclass
class Batch:
    """Scenes in front of a camera. Only what `measure` returns may reach a network.

    Attributes:
        scenes: (batch, channel, H, W) in [0, 1].
        targets: What the task should answer.
        indices: Each sample's position in its split.
        seeds: One seed for the batch, or a list with one for each sample.
    """

    scenes: Tensor
    targets: Tensor
    indices: Tensor
    camera: Camera
    seeds: int | list[int]

    def measure(self, patterns: Patterns) -> Measurement:
        return self.camera(self.scenes, patterns, self._generators())

    def view(self) -> Tensor:
        """The scenes as the patterns meet them, for pictures."""
        return self.camera.view(self.scenes, self._generators())

    def pictures(self, patterns: Patterns) -> tuple[Tensor, Tensor]:
        """The scenes before and after turbulence and optics, at one size."""
        return self.scenes, torch.nn.functional.interpolate(self.view(), self.scenes.shape[2:])

    def to(self, device: torch.device) -> Self:
        return replace(self, scenes=self.scenes.to(device), targets=self.targets.to(device))

    def _generators(self) -> torch.Generator | list[torch.Generator]:
        if isinstance(self.seeds, int):
            return torch.Generator(self.scenes.device).manual_seed(self.seeds)
        return [torch.Generator(self.scenes.device).manual_seed(seed) for seed in self.seeds]

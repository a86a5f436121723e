"""Random changes to training scenes."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from ..physics.motion import resample
from ..physics.randomness import Draws, check_ranges

BATCHED_UP_TO_PX = 64  # albumentations' cost per call would dominate on smaller images


def is_masks(targets: Tensor) -> bool:
    return targets.ndim == 4


@dataclass(frozen=True)
class Augment:
    """Each amount is the most that is drawn, either way.

    Args:
        rotate_deg: Rotation about the centre.
        zoom: Smallest and largest magnification.
        shift: Translation, as a fraction of the side.
        flip: Mirror half of the scenes left to right.
        contrast: Relative change of brightness.
        background: What fills the field where the scene has left it.
    """

    rotate_deg: float = 0.0
    zoom: tuple[float, float] = (1.0, 1.0)
    shift: float = 0.0
    flip: bool = False
    contrast: float = 0.0
    background: Literal["black", "mirror"] = "black"

    def __post_init__(self) -> None:
        check_ranges(self, "rotate_deg", high=180)
        check_ranges(self, "zoom", positive=True)
        check_ranges(self, "shift", "contrast", high=1)

    def batched(self, x: Tensor, targets: Tensor, seed: int) -> tuple[Tensor, Tensor]:
        """Augments small scenes (batch, channel, H, W) in [0, 1] all at once, on their device. Masks move along."""
        draws = Draws(len(x), x.device, torch.Generator(x.device).manual_seed(seed))
        turn, right, down, gain, side = (2 * draws.uniform(5) - 1).unbind(1)
        if is_masks(targets):
            x = torch.cat([x, targets], 1)
        if self.flip:
            x = torch.where(side[:, None, None, None] < 0, x.flip(3), x)
        if self.rotate_deg or self.shift or tuple(self.zoom) != (1, 1):
            shifts = right * (self.shift * x.shape[3]), down * (self.shift * x.shape[2])
            x = resample(x, turn * math.radians(self.rotate_deg), *shifts, self.background, draws.value(self.zoom))
        if is_masks(targets):
            x, targets = x[:, :-1], x[:, -1:]
        return ((x * (1 + self.contrast * gain[:, None, None, None])).clamp(max=1) if self.contrast else x), targets

    def one_by_one(self, images: Tensor, targets: Tensor, seed: int) -> tuple[Tensor, Tensor]:
        """Augments large images (batch, channel, H, W) with albumentations, in a loader's worker. Masks move along."""
        # Left alone, it repeats the same draws in every worker and epoch.
        self._pipeline.set_random_seed(seed)
        given = {"image": images, "mask": targets} if is_masks(targets) else {"image": images}
        arrays = (tensor.permute(0, 2, 3, 1).contiguous().numpy() for tensor in given.values())
        samples = [self._pipeline(**dict(zip(given, sample, strict=True))) for sample in zip(*arrays, strict=True)]
        moved = {name: torch.from_numpy(np.stack([s[name] for s in samples])).permute(0, 3, 1, 2) for name in given}
        return moved["image"], moved.get("mask", targets)

    @cached_property
    def _pipeline(self) -> Any:
        os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
        import albumentations as A
        import cv2

        cv2.setNumThreads(0)
        affine = A.Affine(
            scale=tuple(self.zoom),
            keep_ratio=True,
            rotate=(-self.rotate_deg, self.rotate_deg),
            translate_percent=(-self.shift, self.shift),
            border_mode=cv2.BORDER_REFLECT if self.background == "mirror" else cv2.BORDER_CONSTANT,
            p=1,
        )
        gain = A.RandomBrightnessContrast(brightness_limit=0, contrast_limit=self.contrast, p=float(self.contrast > 0))
        return A.Compose([A.HorizontalFlip(p=self.flip / 2), affine, gain], strict=True)

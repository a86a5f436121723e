"""Scoring several methods' restorations of the same measurements."""

from typing import Any

import torch
from torch import Tensor, nn

from ..data import Batch
from ..metrics import ImageMeans, image_scores, lpips, psnr, reprojection_residual
from ..physics import Measurement, Patterns

SCORES = ("psnr", "ssim", "ms_ssim", "lpips", "residual", "loss")
METHODS = {
    "model": "ours",
    "warm_up": "ours before the adversarial stage",
    "bicubic": "CGI + bicubic",
    "tv": "TV + bicubic",
}


class Scoreboard(nn.Module):
    """Each method's means over images. `border` pixels at a picture's edges are left out."""

    def __init__(self, border: int, with_lpips: bool, vgg_weights: str | None) -> None:
        super().__init__()
        self.border, self.with_lpips, self.vgg_weights = border, with_lpips, vgg_weights
        self.means: Any = nn.ModuleDict({method: ImageMeans(SCORES) for method in (*METHODS, "truth")})

    def update(
        self, restored: dict[str, Tensor], batch: Batch, measurement: Measurement, patterns: Patterns, in_full: bool
    ) -> None:
        """The slow scores (SSIM, MS-SSIM and LPIPS) are computed only `in_full`."""
        for method, images in (restored | {"truth": batch.scenes}).items():
            self.means[method].update({"residual": reprojection_residual(images, measurement, patterns)})
        for sample, place in enumerate(batch.targets):
            scene = own_part(batch.scenes[sample, None], place, self.border)
            images = own_part(torch.stack([images[sample] for images in restored.values()]), place, self.border)
            truth = scene.expand_as(images)
            scores = image_scores(images, truth) if in_full else {"psnr": psnr(images, truth)}
            scores["loss"] = (images - truth).abs().mean((1, 2, 3))
            if self.with_lpips and in_full:
                scores["lpips"] = lpips(images, scene, self.vgg_weights)
            for number, method in enumerate(restored):
                self.means[method].update({name: values[number] for name, values in scores.items()})

    def collect(self) -> dict[str, Any]:
        """The model's scores under their own names, and the others' as SCORE_METHOD. It then starts anew."""
        scores: dict[str, Any] = {}
        for method, means in self.means.items():
            if means.update_called:
                own = means.compute()
                others = {f"{name}_{method}": own[name] for name in own if name not in ("loss", "samples")}
                scores |= own if method == "model" else others
                means.reset()
        return scores


def own_part(images: Tensor, place: Tensor, border: int = 0) -> Tensor:
    """The part of a field that is the picture itself, less a border. A target that is no place means all of it."""
    top, left, height, width = place.tolist() if place.shape == (4,) else (0, 0, *images.shape[-2:])
    return images[..., top + border : top + height - border, left + border : left + width - border]

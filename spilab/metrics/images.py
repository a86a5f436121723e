"""Scores of images (batch, channel, H, W) in [0, 1], one for each image."""

from collections.abc import Mapping, Sequence
from importlib.resources import files

import torch
from torch import Tensor
from torch.nn import functional as F
from torchmetrics import Metric
from torchmetrics.functional import image as measures

from ..models.vgg import vgg_features
from ..physics import Measurement, Patterns
from ..physics.numerics import block_mean, constant

WINDOW_RADIUS = 5  # of SSIM's Gaussian window
MS_SSIM_LEAST_PX = 176


def psnr(images: Tensor, truth: Tensor) -> Tensor:
    """In dB, and at most 100, so that one perfect image leaves a mean finite."""
    return measures.peak_signal_noise_ratio(images, truth, 1.0, reduction="none", dim=(1, 2, 3)).clamp(max=100).view(-1)


def image_scores(images: Tensor, truth: Tensor) -> dict[str, Tensor]:
    """PSNR, SSIM (Wang et al.'s Gaussian window, where it fits whole) and, from 176 px, MS-SSIM."""
    _, similarity = measures.structural_similarity_index_measure(images, truth, data_range=1.0, return_full_image=True)
    inner = slice(WINDOW_RADIUS, -WINDOW_RADIUS)
    scores = {"psnr": psnr(images, truth), "ssim": similarity[..., inner, inner].mean((1, 2, 3))}
    if min(images.shape[2:]) >= MS_SSIM_LEAST_PX:
        scores["ms_ssim"] = measures.multiscale_structural_similarity_index_measure(
            images, truth, data_range=1.0, reduction="none"
        ).view(-1)
    return scores


def lpips(images: Tensor, truth: Tensor, weights: str | None = None) -> Tensor:
    """LPIPS 0.1 on VGG-16 (Zhang et al., 2018). One true image may stand against a batch."""
    distance = images.new_zeros(len(images))
    features = vgg_features(images, 5, weights), vgg_features(truth, 5, weights)
    for a, b, head in zip(*features, _lpips_heads(images.device), strict=True):
        distance = distance + F.conv2d((F.normalize(a) - F.normalize(b)).square(), head).mean((1, 2, 3))
    return distance


@constant
def _lpips_heads(device: torch.device) -> list[Tensor]:
    """The calibration that torchmetrics ships. Its own LPIPS cannot take the backbone from the hub or from a folder."""
    with files("torchmetrics.functional.image").joinpath("lpips_models/vgg.pth").open("rb") as file:
        return list(torch.load(file, map_location=device, weights_only=True).values())


def reprojection_residual(images: Tensor, measurement: Measurement, patterns: Patterns) -> Tensor:
    """How far images, measured again without noise or blur, are from the measurement.

    It is the root mean square over the unit-norm patterns shown, and so is in grey levels of one pattern pixel.
    """
    again = patterns(block_mean(images, images.shape[2] // patterns.size[0]))
    shown = torch.ones_like(again) if measurement.mask is None else measurement.mask.expand_as(again)
    squares = (again - measurement.coefficients).square() / patterns.energy().clamp(min=1e-12)
    return ((squares * shown).sum((1, 2)) / shown.sum((1, 2))).sqrt()


class ImageMeans(Metric):
    """The means of named scores over images. A score that some image lacks is left out."""

    full_state_update = False
    sums: Tensor
    counts: Tensor

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.names = list(names)
        self.add_state("sums", torch.zeros(len(names), dtype=torch.float64), "sum")
        self.add_state("counts", torch.zeros(len(names), dtype=torch.long), "sum")

    def update(self, scores: Mapping[str, Tensor]) -> None:
        for name, values in scores.items():
            self.sums[self.names.index(name)] += values.sum()
            self.counts[self.names.index(name)] += values.numel()

    def compute(self) -> dict[str, Tensor]:
        images, means = self.counts.max(), self.sums / self.counts
        complete = {name: means[place] for place, name in enumerate(self.names) if self.counts[place] == images}
        return complete | {"samples": images}

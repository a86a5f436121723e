"""Scores of saliency maps, by the conventions of PySODMetrics.

A map has 256 levels, so every score follows from one histogram of (quadrant, inside the mask, level) for each image.
"""

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

BETA_SQUARED = 0.3
EPS = torch.finfo(torch.float64).eps


def saliency_scores(maps: Tensor, masks: Tensor, stretch: bool = True) -> dict[str, Tensor]:
    """Each image's scores (batch,) and curves (batch, 256), the latter at the thresholds 255, 254, ... 0.

    Args:
        maps: (batch, H, W) or (batch, 1, H, W); uint8, or floats in [0, 1] that are rounded as a saved map would be.
        masks: The same shape: bool, uint8 (objects above 128) or floats (objects above 0.5).
        stretch: Scale each map to run from 0 to 1 before scoring it, as published scores do.
    """
    return _scores(_quadrant_counts(maps, masks), stretch)


def _quadrant_counts(maps: Tensor, masks: Tensor) -> Tensor:
    if maps.shape != masks.shape or maps.ndim not in (3, 4) or maps.shape[1:-2].numel() != 1:
        raise ValueError(
            f"maps and masks must share a shape (batch, H, W); got {tuple(maps.shape)}, {tuple(masks.shape)}"
        )
    levels = maps if maps.dtype == torch.uint8 else (maps.float() * 255).round_().clamp_(0, 255).byte()
    inside = masks > (128 if masks.dtype == torch.uint8 else 0.5) if masks.dtype != torch.bool else masks
    return _histograms(levels.flatten(0, -3), inside.flatten(0, -3))


def _scores(quadrants: Tensor, stretch: bool) -> dict[str, Tensor]:
    quadrants = quadrants.double()
    counts = quadrants.sum(1)  # (batch, 2, 256)
    pixels, objects = counts.sum((1, 2))[:, None], counts[:, 1].sum(1, keepdim=True)
    values = _level_values(counts.sum(1) > 0, stretch)
    mean = (counts.sum(1) * values).sum(1, keepdim=True) / pixels

    thresholds = (values * 255).long()[:, None].expand_as(counts)
    false, true = torch.zeros_like(counts).scatter_add_(2, thresholds, counts).flip(2).cumsum(2).unbind(1)
    kept_false, kept_true = (counts * (values >= (2 * mean).clamp(max=1))[:, None]).sum(2, keepdim=True).unbind(1)
    precision, recall, f = _f_measure(false, true, objects)
    return {
        "precision": precision,
        "recall": recall,
        "f": f,
        "e": _e_measure(false, true, objects, pixels),
        "mae": (counts[:, 0] * values + counts[:, 1] * (1 - values)).sum(1) / pixels[:, 0],
        "s_measure": _s_measure(quadrants, values, (objects / pixels)[:, 0], mean[:, 0]),
        "adaptive_f": _f_measure(kept_false, kept_true, objects)[2][:, 0],
        "adaptive_e": _e_measure(kept_false, kept_true, objects, pixels)[:, 0],
    }


def _histograms(levels: Tensor, inside: Tensor) -> Tensor:
    """(batch, 4, 2, 256), with the quadrants meeting just past the mask's centroid."""
    mask, parts = inside.view(torch.uint8), []
    for across in (2, 1):
        profile = mask.sum(across, dtype=torch.int32).double()
        place = torch.arange(profile.shape[1], device=mask.device)
        centroid = ((profile * place).sum(1) / profile.sum(1).clamp(min=1)).round()
        parts.append((place > centroid[:, None]).int())
    image = torch.arange(len(mask), device=mask.device, dtype=torch.int32)[:, None]
    bins = (2048 * image + 1024 * parts[0])[:, :, None] + 512 * parts[1][:, None]
    bins = bins.add_(levels).add_(mask, alpha=256)
    return bins.flatten().bincount(minlength=2048 * len(mask)).view(-1, 4, 2, 256).int()


def _level_values(present: Tensor, stretch: bool) -> Tensor:
    """(batch, 256): the saliency that each level stands for."""
    values = (torch.arange(256, dtype=torch.float64, device=present.device) / 255).expand_as(present)
    if not stretch:
        return values
    low, high = values.where(present, 1).amin(1, keepdim=True), values.where(present, 0).amax(1, keepdim=True)
    return torch.where(high > low, ((values - low) / (high - low)).clamp(0, 1), values)


def _f_measure(false: Tensor, true: Tensor, objects: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    precision, recall = true / (true + false).clamp(min=1), true / objects.clamp(min=1)
    return precision, recall, (1 + BETA_SQUARED) * precision * recall / (BETA_SQUARED * precision + recall).clamp(EPS)


def _e_measure(false: Tensor, true: Tensor, objects: Tensor, pixels: Tensor) -> Tensor:
    """Enhanced alignment (Fan et al., 2018). A binary map and its mask have only four kinds of pixel."""
    found = false + true
    total = torch.zeros_like(found)
    kinds = (1, 1, true), (1, 0, false), (0, 1, objects - true), (0, 0, pixels - objects - false)
    for in_map, in_mask, count in kinds:
        a, b = in_map - found / pixels, in_mask - objects / pixels
        total += count * (2 * a * b / (a * a + b * b + EPS) + 1).square() / 4
    return torch.where(objects == 0, pixels - found, torch.where(objects == pixels, found, total)) / (pixels - 1 + EPS)


def _moments(counts: Tensor, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The number, mean and sum of squared deviations of the values counted along the last axis."""
    number = counts.sum(-1)
    mean = (counts * values).sum(-1) / number.clamp(min=1)
    return number, mean, (counts * (values - mean[..., None]).square()).sum(-1)


def _s_measure(quadrants: Tensor, values: Tensor, share: Tensor, mean: Tensor) -> Tensor:
    """Structure (Fan et al., 2017): half how evenly object and background are marked, half each quadrant's SSIM."""
    number, level, spread = _moments(quadrants.sum(1), torch.stack([1 - values, values], 1))
    evenness = 2 * level / (level.square() + 1 + (spread / (number - 1).clamp(min=1)).sqrt() + EPS)
    objects = torch.lerp(evenness[:, 0], evenness[:, 1], share)

    inside, values = quadrants[:, :, 1], values[:, None]
    number, x, spread = _moments(quadrants.sum(2), values)
    y = inside.sum(2) / number.clamp(min=1)
    # A quadrant of one level must have no spread at all, which rounding would give it.
    varies = (quadrants.sum(2) > 0).sum(2) > 1
    agreement = 4 * x * y * varies * (inside * (values - x[..., None])).sum(2) / (number - 1).clamp(min=1)
    scale = (x * x + y * y) * (varies * spread + number * y * (1 - y)) / (number - 1).clamp(min=1)
    regions = (torch.where(scale > 0, agreement / (scale + EPS), 1) * number).sum(1) / number.sum(1)
    return torch.where(share == 0, 1 - mean, torch.where(share == 1, mean, ((objects + regions) / 2).clamp(min=0)))


class SaliencyScores(Metric):
    """Max, mean and adaptive F and E, MAE, S-measure, and the precision-recall curve, over all images and devices.

    It keeps 8 kB of histograms an image, and scores them all at the end.

    Args:
        stretch: Scale each map to run from 0 to 1 before scoring it, as published scores do.
    """

    full_state_update = False
    counts: list[Tensor]

    def __init__(self, stretch: bool = True) -> None:
        super().__init__()
        self.stretch = stretch
        self.add_state("counts", [], "cat")

    def update(self, maps: Tensor, masks: Tensor) -> None:
        self.counts.append(_quadrant_counts(maps, masks))

    def compute(self) -> dict[str, Tensor]:
        counts = dim_zero_cat(self.counts)
        parts = [{name: v.sum(0) for name, v in _scores(part, self.stretch).items()} for part in counts.split(64)]
        scores = {name: torch.stack([part[name] for part in parts]).sum(0) / len(counts) for name in parts[0]}
        for name in ("f", "e"):
            curve = scores.pop(name)
            scores |= {f"max_{name}": curve.max(), f"mean_{name}": curve.mean()}
        return scores | {"samples": torch.tensor(len(counts))}

"""Training losses beyond PyTorch's own."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .models.vgg import vgg_features


def perceptual_loss(images: Tensor, truth: Tensor, stages: int = 5, weights: str | None = None) -> Tensor:
    """The L1 distance between VGG-16 activations, averaged over the first `stages` resolutions."""
    with torch.no_grad():
        wanted = vgg_features(truth, stages, weights)
    pairs = zip(vgg_features(images, stages, weights), wanted, strict=True)
    return torch.stack([(a - b).abs().mean(dtype=torch.float32) for a, b in pairs]).mean()


def realism_loss(logits: Tensor, real: bool) -> Tensor:
    """Cross-entropy of a discriminator's logits with the answer `real`."""
    return F.softplus(-logits.float() if real else logits.float()).mean()


def mask_loss(logits: Tensor, masks: Tensor, overlap_weight: float = 0.0) -> Tensor:
    """(batch,): the summed cross-entropies of all maps (batch, maps, H, W), plus the first one's soft IoU loss."""
    logits = logits.float()
    loss = F.binary_cross_entropy_with_logits(logits, masks.expand_as(logits), reduction="none").mean((2, 3)).sum(1)
    if not overlap_weight:
        return loss
    found = logits[:, :1].sigmoid()
    both, either = (found * masks).sum((1, 2, 3)), (found + masks - found * masks).sum((1, 2, 3))
    return loss + overlap_weight * (1 - (both + 1) / (either + 1))

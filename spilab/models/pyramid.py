"""A saliency network on a pretrained backbone."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .layers import conv_norm
from .pretrained import TimmNetwork
from .vision import image_channels


class FeaturePyramid(nn.Module):
    """A timm backbone with its published weights, and a light top-down decoder.

    Gives logits (batch, levels, H / 2, W / 2): the final map, then coarser ones for deep supervision.

    Args:
        name: The backbone's name in timm.
        weights: A local safetensors file to use instead of the model hub's.
        decoder_width: Channels of the coarser levels. Each of the two finest has half as many as the one before.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        name: str = "resnet18.a1_in1k",
        weights: str | None = None,
        decoder_width: int = 64,
    ) -> None:
        super().__init__()
        if decoder_width < 4:
            raise ValueError(f"decoder_width must be at least 4; got {decoder_width}")
        self.backbone = TimmNetwork(name, weights, in_chans=image_channels(shape, "FeaturePyramid"), features_only=True)
        channels = self.backbone.network.feature_info.channels()[::-1]  # type: ignore[union-attr, operator]
        widths = [decoder_width] * (len(channels) - 2) + [decoder_width // 2, decoder_width // 4]
        self.laterals = nn.ModuleList(conv_norm(c, width, 1) for c, width in zip(channels, widths, strict=True))
        self.merges = nn.ModuleList(
            nn.Sequential(nn.ReLU(True), conv_norm(width, finer, 3), nn.ReLU(True))
            for width, finer in zip(widths, [*widths[1:], widths[-1]], strict=True)
        )
        self.sides = nn.ModuleList(nn.Conv2d(width, 1, 1) for width in [*widths[2:], widths[-1]])

    def forward(self, x: Tensor) -> Tensor:
        levels: list[Tensor] = []
        for features, lateral, merge in zip(reversed(self.backbone(x)), self.laterals, self.merges, strict=True):
            x = lateral(features)
            levels.append(merge(x + F.interpolate(levels[-1], x.shape[2:], mode="bilinear") if levels else x))
        sides = [side(level) for side, level in zip(self.sides, levels[1:], strict=True)]
        return torch.cat([F.interpolate(side, x.shape[2:], mode="bilinear") for side in reversed(sides)], 1)

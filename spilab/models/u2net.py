"""U²-Net (Qin et al., 2020): a U-Net whose every stage is a small U-Net."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .layers import conv_norm
from .vision import image_channels

# Each stage's depth (0 is the dilated block), then the inner and output channels of its encoder and of its decoder.
STAGES = {
    "full": [
        (7, 32, 64, 16, 64),
        (6, 32, 128, 32, 64),
        (5, 64, 256, 64, 128),
        (4, 128, 512, 128, 256),
        (0, 256, 512, 256, 512),
        (0, 256, 512, 0, 0),
    ],
    "small": [(depth, 16, 64, 16, 64) for depth in (7, 6, 5, 4, 0, 0)],
    "compact": [(2, 16, 32, 16, 32), (2, 32, 64, 16, 32), (2, 48, 96, 32, 64), (2, 64, 128, 0, 0)],
}


def _layer(inputs: int, outputs: int, dilation: int = 1) -> nn.Module:
    return conv_norm(inputs, outputs, 3, dilation=dilation).append(nn.ReLU(True))


def _descend(encoders: Sequence[nn.Module] | nn.ModuleList, x: Tensor, halve: bool) -> list[Tensor]:
    features: list[Tensor] = []
    for encoder in encoders:
        x = encoder(F.max_pool2d(x, 2, ceil_mode=True) if halve and features else x)
        features.append(x)
    return features


def _ascend(decoders: nn.ModuleList, features: list[Tensor]) -> list[Tensor]:
    """From the deepest feature map to the shallowest decoder's output."""
    outputs = [features[-1]]
    for decoder, skip in zip(reversed(decoders), reversed(features[:-1]), strict=True):
        outputs.append(decoder(torch.cat([_enlarged(outputs[-1], skip), skip], 1)))
    return outputs


def _enlarged(x: Tensor, like: Tensor) -> Tensor:
    return x if x.shape[2:] == like.shape[2:] else F.interpolate(x, like.shape[2:], mode="bilinear")


class RSU(nn.Module):
    """A residual U-block of `depth` levels. Depth 0 is RSU-4F, which dilates where the others pool."""

    def __init__(self, depth: int, inputs: int, inner: int, outputs: int) -> None:
        super().__init__()
        self.pools = depth > 0
        *dilations, deepest = [1] * (depth - 1) + [2] if self.pools else [1, 2, 4, 8]
        outer = [outputs] + [inner] * (len(dilations) - 1)
        self.entry, self.bottom = _layer(inputs, outputs), _layer(inner, inner, deepest)
        self.encoders = nn.ModuleList(_layer(c, inner, d) for c, d in zip(outer, dilations, strict=True))
        self.decoders = nn.ModuleList(_layer(2 * inner, c, d) for c, d in zip(outer, dilations, strict=True))

    def forward(self, x: Tensor) -> Tensor:
        x = self.entry(x)
        features = _descend(self.encoders, x, self.pools)
        return x + _ascend(self.decoders, [*features, self.bottom(features[-1])])[-1]


class U2Net(nn.Module):
    """Gives logits (batch, 1 + stages, H, W): the fused map, then each stage's own for deep supervision.

    Args:
        variant: The published full (44.0 M parameters) or small (1.13 M) network, or our compact one for 32 px maps.
    """

    def __init__(self, shape: tuple[int, ...], variant: Literal["full", "small", "compact"] = "full") -> None:
        super().__init__()
        if variant not in STAGES:
            raise ValueError(f"variant must be one of {', '.join(STAGES)}; got {variant!r}")
        stages = STAGES[variant]
        encoded = [image_channels(shape, "U2Net"), *(stage[2] for stage in stages)]
        decoded = [*(stage[4] for stage in stages[:-1]), encoded[-1]]
        self.encoders = nn.ModuleList(RSU(s[0], encoded[i], s[1], s[2]) for i, s in enumerate(stages))
        self.decoders = nn.ModuleList(RSU(s[0], s[2] + decoded[i + 1], s[3], s[4]) for i, s in enumerate(stages[:-1]))
        self.sides = nn.ModuleList(nn.Conv2d(width, 1, 3, padding=1) for width in reversed(decoded))
        self.fuse = nn.Conv2d(len(stages), 1, 1)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.xavier_uniform_(module.weight)
        nn.init.constant_(self.fuse.weight, 1 / len(stages))

    def forward(self, x: Tensor) -> Tensor:
        outputs = _ascend(self.decoders, _descend(self.encoders, x, halve=True))
        sides = torch.cat([_enlarged(side(out), x) for side, out in zip(self.sides, outputs, strict=True)], 1)
        return torch.cat([self.fuse(sides), sides], 1)

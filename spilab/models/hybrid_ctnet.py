"""Hybrid-CTNet (Cheng, Liao and Ke, Sensors 25, 4137, 2025). The paper gives no widths or depths; these are ours."""

import math
from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .layers import as_map, conv_norm

ATTENTION_HEAD, CONVOLUTION_HEAD = 24, 32  # channels


class FrequencyAttention(nn.Module):
    """irfft2(gain x rfft2(x)), with a learned gain for each channel at frequencies below `freqdim`, and 0 above.

    So few frequencies are kept that two products with their Fourier basis are quicker than the FFTs.
    """

    basis: Tensor
    which: Tensor

    def __init__(self, channels: int, side: int, freqdim: int) -> None:
        super().__init__()
        signed = [f for f in range(-((side - 1) // 2), side // 2 + 1) if abs(f) < freqdim]
        frequencies = torch.tensor([(u, v) for u in signed for v in signed])
        position = torch.cartesian_prod(torch.arange(side), torch.arange(side))
        angle = (frequencies @ position.T) * (2 * math.pi / side)
        # Hartley functions: a real gain that is equal at f and -f acts on them as it does on the DFT.
        self.register_buffer("basis", (angle.cos() + angle.sin()) / side, persistent=False)
        own, mirrored = ((sign * frequencies % side) @ torch.tensor([side, 1]) for sign in (1, -1))
        distinct, which = own.minimum(mirrored).unique(return_inverse=True)
        self.register_buffer("which", which, persistent=False)
        self.gain = nn.Parameter(torch.full((len(distinct), channels), 0.1))

    def forward(self, x: Tensor) -> Tensor:
        spectrum = self.basis @ x.flatten(2).mT
        filtered = self.basis.T @ (spectrum * self.gain[self.which].to(spectrum.dtype))
        return filtered.mT.unflatten(2, x.shape[2:])


class EfficientSelfAttention(nn.Module):
    """E-MHSA: self-attention whose keys and values are pooled by `sr_ratio` along each axis."""

    def __init__(self, channels: int, sr_ratio: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(channels)
        self.reduce: nn.Module = nn.Identity()
        if sr_ratio > 1:
            self.reduce = nn.Sequential(nn.AvgPool2d(sr_ratio, ceil_mode=True), nn.BatchNorm2d(channels))
        self.query, self.key_value = nn.Linear(channels, channels), nn.Linear(channels, 2 * channels)
        self.project = nn.Linear(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(x)
        query = self.query(x.flatten(2).mT)
        key, value = self.key_value(self.reduce(x).flatten(2).mT).chunk(2, -1)
        heads = (tokens.unflatten(2, (-1, ATTENTION_HEAD)).transpose(1, 2) for tokens in (query, key, value))
        attended = F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        return self.project(attended).mT.unflatten(2, x.shape[2:])


def convolutional_attention(channels: int) -> nn.Module:
    """MHCA: a grouped 3x3 convolution, one group a head, then a projection that mixes the heads."""
    grouped = conv_norm(
        channels, channels, 3, groups=1 if channels % CONVOLUTION_HEAD else channels // CONVOLUTION_HEAD
    )
    return nn.Sequential(grouped, nn.ReLU(inplace=True), nn.Conv2d(channels, channels, 1, bias=False))


def feed_forward(channels: int, expansion: int) -> nn.Module:
    hidden = expansion * channels
    layers = nn.Conv2d(channels, hidden, 1), nn.ReLU(inplace=True), nn.Conv2d(hidden, channels, 1)
    return nn.Sequential(nn.BatchNorm2d(channels), *layers)


class ConvolutionBlock(nn.Module):
    def __init__(self, channels: int, side: int, freqdim: int) -> None:
        super().__init__()
        self.frequency = FrequencyAttention(channels, side, freqdim)
        self.local, self.mlp = convolutional_attention(channels), feed_forward(channels, 3)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.frequency(x)
        x = x + self.local(x)
        return x + self.mlp(x)


class TransformerBlock(nn.Module):
    """Three quarters of the channels carry global attention, and the rest local detail drawn from it."""

    def __init__(self, channels: int, sr_ratio: int) -> None:
        super().__init__()
        wide, narrow = 3 * channels // 4, channels // 4
        self.to_global, self.attention = conv_norm(channels, wide, 1), EfficientSelfAttention(wide, sr_ratio)
        self.to_local, self.local = conv_norm(wide, narrow, 1), convolutional_attention(narrow)
        self.mlp = feed_forward(channels, 2)

    def forward(self, x: Tensor) -> Tensor:
        broad = self.to_global(x)
        broad = broad + self.attention(broad)
        fine = self.to_local(broad)
        x = torch.cat([broad, fine + self.local(fine)], 1)
        return x + self.mlp(x)


class HybridCTNet(nn.Sequential):
    """Stages of a patch embedding and (N convolution blocks + 1 transformer block) x L.

    Args:
        widths: Channels of each stage, in multiples of 32. Each stage halves the resolution.
        convolution_blocks: N.
        repeats: L.
        side: Resolution of the first stage.
        freqdim: The frequency attention keeps fewer than this many cycles across the map.
        blocks: For ablations, replace every block by one kind.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        classes: int,
        widths: Sequence[int] = (64, 128, 224),
        convolution_blocks: int = 2,
        repeats: int = 1,
        side: int = 16,
        freqdim: int = 3,
        blocks: Literal["hybrid", "convolution", "transformer"] = "hybrid",
    ) -> None:
        if not widths or any(width < 32 or width % 32 for width in widths):
            raise ValueError(f"widths must be multiples of 32; got {list(widths)}")
        if min(side, repeats, freqdim) < 1 or convolution_blocks < 0:
            raise ValueError("side, repeats and freqdim must be at least 1, and convolution_blocks at least 0")
        stem, inputs = as_map(shape, side)
        layers = [stem]
        for stage, width in enumerate(widths):
            if stage:
                layers.append(nn.AvgPool2d(2, ceil_mode=True))
                side = -(-side // 2)
            layers.append(conv_norm(inputs, width, 1 if stage else 3))
            for is_last in ([False] * convolution_blocks + [True]) * repeats:
                if blocks == "transformer" or (blocks == "hybrid" and is_last):
                    layers.append(TransformerBlock(width, sr_ratio=max(1, side // 4)))
                else:
                    layers.append(ConvolutionBlock(width, side, freqdim))
            inputs = width
        head = nn.BatchNorm2d(inputs), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, classes)
        super().__init__(*layers, *head)

"""Small pieces that several networks share."""

import math

import torch
from torch import nn


def conv_norm(inputs: int, outputs: int, kernel: int, groups: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, 1, kernel // 2 * dilation, dilation, groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def channels_last(network: nn.Module) -> nn.Module:
    """The network with its 2-D kernels in the layout that convolves fastest."""
    for module in network.modules():
        if isinstance(module, nn.Conv2d):
            module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


def as_map(shape: tuple[int, ...], side: int) -> tuple[nn.Module, int]:
    """A layer that turns any input into a side x side map, and that map's channels.

    Full-field coefficients have no layout, so a linear layer learns one. Maps keep theirs and lose no value.
    """
    if len(shape) < 3:
        channels = max(1, 512 // side**2)
        linear = nn.Linear(math.prod(shape), channels * side**2)
        return nn.Sequential(nn.Flatten(), linear, nn.Unflatten(1, (channels, side, side))), channels
    fold = -(-max(shape[1:]) // side)
    resize = nn.Identity() if shape[1:] == (fold * side, fold * side) else nn.Upsample(fold * side, mode="bilinear")
    return nn.Sequential(resize, nn.PixelUnshuffle(fold)), shape[0] * fold**2
